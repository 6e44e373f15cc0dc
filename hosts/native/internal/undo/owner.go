package undo

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"

	"kwdb-mcp-server/core/sqltext"
	"kwdb-mcp-server/hosts/native/internal/database"
)

// Owner is who may put saved rows back. It leaves out the host and the password, which may change.
type Owner struct {
	Cluster  string `json:"cluster"`
	Database string `json:"database"`
	User     string `json:"user"`
}

// OwnerOf asks the database, and so proves that the tenant can log in.
func OwnerOf(ctx context.Context, tenant *database.Tenant) (Owner, error) {
	engine, err := tenant.Engine(ctx)
	if err != nil {
		return Owner{}, err
	}
	sql := "SELECT system_identifier, current_database(), current_user FROM pg_catalog.pg_control_system()"
	if engine.Dialect == sqltext.KWDB {
		sql = "SELECT kwdb_internal.cluster_id(), current_database(), current_user"
	}
	rows, err := tenant.Query(ctx, sql)
	if err != nil {
		return Owner{}, err
	}
	if len(rows.Values) != 1 {
		return Owner{}, errors.New("the database does not say which cluster it is")
	}
	owner := Owner{rows.Values[0][0], rows.Values[0][1], rows.Values[0][2]}
	if tenant.IsStrangers() { // its database may be the operator's, or only claim to be
		owner.Cluster = "stranger " + owner.Cluster
	}
	return owner, nil
}

// prefix begins the names of the owner's files, so that another's id leads to no file.
func (o Owner) prefix() string {
	digest := sha256.Sum256([]byte(strings.Join([]string{o.Cluster, o.Database, o.User}, "\x00")))
	return hex.EncodeToString(digest[:8]) + "-"
}
