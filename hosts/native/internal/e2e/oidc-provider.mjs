// Runs oidc-provider on loopback, and prints its URL. Its one user is logged in at once, and agrees to everything.
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import Provider from "oidc-provider";

// The client's id is also the audience, as is common with Entra, so that its ID tokens name the server too.
const [clientID, redirectURL] = process.argv.slice(2);
const accountId = "ada";

const server = createServer().listen(0, "127.0.0.1");
await once(server, "listening");
const issuer = `http://127.0.0.1:${server.address().port}`;

const provider = new Provider(issuer, {
  clients: [{ client_id: clientID, redirect_uris: [redirectURL], token_endpoint_auth_method: "none" }],
  jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
  cookies: { keys: [randomUUID()] },
  findAccount: () => ({ accountId, claims: () => ({ sub: accountId }) }),
  features: {
    devInteractions: { enabled: false },
    resourceIndicators: {
      enabled: true,
      useGrantedResource: () => true,
      getResourceServerInfo: () => ({ audience: clientID, scope: "kwdb:read kwdb:write", accessTokenFormat: "jwt" }),
    },
  },
});

async function logInAndAgree(request, response) {
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: clientID });
  grant.addOIDCScope("openid");
  grant.addResourceScope(params.resource, params.scope);
  await provider.interactionFinished(request, response, { login: { accountId }, consent: { grantId: await grant.save() } });
}

const serveProtocol = provider.callback();
server.on("request", (request, response) => {
  const serve = request.url.startsWith("/interaction/") ? logInAndAgree : serveProtocol;
  serve(request, response);
});
console.log(issuer);
