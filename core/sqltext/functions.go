package sqltext

import (
	"slices"
	"strings"
)

// hazard is what a built-in function does besides returning a value.
type hazard uint8

const (
	harmless hazard = iota
	changesState
	runsSQL
	touchesFiles
	crashesNode
)

// hazardOf covers the built-ins of both engines and PostgreSQL's bundled extensions. The schema is
// ignored, since the search path can hide it. User-defined functions cannot be known from text.
func hazardOf(name string) hazard {
	switch name {
	case "force_panic", "force_log_fatal":
		return crashesNode
	case "pg_stat_file", "lo_import", "lo_export", "pg_logdir_ls", "pg_current_logfile", "pg_hba_file_rules",
		"pg_ident_file_mappings", "pg_show_all_file_settings", "autoprewarm_dump_now":
		return touchesFiles
	case "query_to_xml", "query_to_xmlschema", "query_to_xml_and_xmlschema", "cursor_to_xml", "ts_stat",
		"ts_rewrite", "connectby", "xpath_table", "crosstab", "crosstab2", "crosstab3", "crosstab4", "dblink":
		return runsSQL
	case "nextval", "setval", "set_config", "setseed", "set_limit", "relocate_range", "check_consistency", "set_vmodule",
		"force_error", "force_assertion_error", "force_retry", "testing_callback",
		"lo_creat", "lo_create", "lo_from_bytea", "lo_put", "lo_unlink", "lo_truncate", "lo_truncate64", "lowrite",
		"brin_summarize_new_values", "brin_summarize_range", "brin_desummarize_range", "gin_clean_pending_list",
		"heap_force_kill", "heap_force_freeze", "autoprewarm_start_worker",
		"postgres_fdw_disconnect", "postgres_fdw_disconnect_all":
		return changesState
	}
	switch {
	case strings.HasPrefix(name, "pg_"):
		return hazardOfPG(strings.TrimPrefix(name, "pg_"))
	case strings.HasPrefix(name, "dblink_"):
		return runsSQL
	case strings.HasPrefix(name, "binary_upgrade_"):
		return changesState
	}
	return harmless
}

// keepsData reports the functions with side effects that are known to remove and replace no stored value.
func keepsData(name string) bool {
	switch name {
	case "nextval", "setval", "set_config", "setseed", "set_limit", "check_consistency", "relocate_range",
		"pg_notify", "pg_cancel_backend", "pg_terminate_backend", "pg_reload_conf":
		return true
	}
	return strings.Contains(name, "advisory_")
}

func hazardOfPG(name string) hazard {
	beginsWith := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	}
	switch {
	case beginsWith("read_file", "read_binary_file", "ls_", "file_"):
		return touchesFiles
	case beginsWith("advisory_", "try_advisory_", "terminate_backend", "cancel_backend", "reload_conf", "notify",
		"rotate_logfile", "log_", "promote", "switch_", "create_", "drop_", "copy_", "clear_", "restore_", "sync_",
		"backup_start", "backup_stop", "start_backup", "stop_backup", "wal_replay_", "xlog_replay_",
		"stat_reset", "stat_statements_reset", "stat_force_next_flush", "export_snapshot", "import_", "nextoid",
		"logical_emit_", "logical_slot_get_", "replication_slot_advance", "replication_origin_create",
		"replication_origin_drop", "replication_origin_advance", "replication_origin_session_setup",
		"replication_origin_session_reset", "replication_origin_xact_", "truncate_visibility_map", "prewarm",
		"buffercache_evict", "extension_config_dump", "stop_making_pinned_objects"):
		return changesState
	}
	return harmless
}

// calledFunction is the lower-case name of the function that token i may call, or "".
func (t *Tokens) calledFunction(i int) string {
	// PostgreSQL also calls f(x) when it is written x.f.
	asField := t.dialect == PostgreSQL && t.Symbol(i-1) == '.'
	if !asField && t.Symbol(i+1) != '(' {
		return ""
	}
	if t.Kind(i) == QuotedName {
		return strings.ToLower(t.Name(i))
	}
	return t.Word(i)
}

// hidesFunctionName reports a U&"…" name with escapes in a place where it could be a function's.
func (t *Tokens) hidesFunctionName(i int) bool {
	if t.Kind(i) != QuotedName || t.sql[t.list[i].start] == '"' {
		return false
	}
	return t.Word(i+1) == "uescape" || strings.Contains(t.calledFunction(i), `\`)
}
