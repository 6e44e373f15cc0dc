// Loaded before a Node.js client. It ends the process at any connection but one to the server under test,
// and at any name lookup, so that an update check or telemetry fails the test and sends nothing.
const dns = require("node:dns");
const fs = require("node:fs");
const net = require("node:net");

function allowOnlyServer(address) {
  if (address !== process.env.E2E_SERVER_ADDRESS) {
    fs.writeSync(2, `refused a connection to ${address}, which is not the server under test\n`);
    process.exit(1);
  }
}

for (const module of [dns, dns.promises]) {
  const lookup = module.lookup;
  module.lookup = (host, ...rest) => (net.isIP(host) ? lookup(host, ...rest) : allowOnlyServer(host));
}

const connect = net.Socket.prototype.connect;

net.Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat(); // net.connect passes its arguments as one array
  const { path, host, port, lookup } = typeof first === "object" ? first : { port: first, host: second };
  if (lookup && !path && !net.isIP(host)) {
    // Node.js 26 connects by the name in the Host header, with a lookup that gives the URL's address.
    first.lookup = (name, options, done) =>
      lookup(name, options, (error, found, family) => {
        for (const one of error ? [] : [found].flat()) allowOnlyServer(`${one.address ?? one}:${port}`);
        done(error, found, family);
      });
  } else {
    allowOnlyServer(path || `${host}:${port}`);
  }
  return connect.apply(this, args);
};
