package flags

import (
	"errors"

	"kwdb-mcp-server/hosts/internal/userdir"
	"kwdb-mcp-server/hosts/native/transport"
)

func (c *Config) finishAccess() error {
	if c.HTTP.Strangers.LetAllIn && c.HTTP.Access.IsSet() {
		return errors.New("--no-auth cannot go with a token or an --oidc flag: leave out one or the other")
	}
	c.HTTP.Strangers.MayNameDatabase = len(c.Server.AllowHosts) > 0
	return nil
}

// NeedsServerToken reports whether the operator has left it to the server to keep strangers out.
func (c *Config) NeedsServerToken() bool {
	return !c.HTTP.Access.IsSet() && !c.HTTP.Strangers.LetAllIn
}

// LoadServerToken has the server take its stored token, which is made if need be, and gives the file's path.
// After a failure the server has no such token, as nobody could learn it.
func (c *Config) LoadServerToken() (path string, err error) {
	if path, err = userdir.Path(transport.ServerTokenName); err == nil {
		c.HTTP.Strangers.ServerToken, err = userdir.Token(path, c.Server.Logger)
	}
	return path, err
}

// WarnOfNoServerToken reports a failure of LoadServerToken, which does not stop the server.
func (c *Config) WarnOfNoServerToken(reason error) {
	c.Server.Logger.Warn("the server's token cannot be stored, so no token lets in a caller from another machine or through a proxy; "+
		"set --auth-token, or give the user a home directory that can be written", "reason", reason.Error())
}
