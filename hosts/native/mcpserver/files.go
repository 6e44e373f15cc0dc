package mcpserver

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"time"

	"kwdb-mcp-server/hosts/native/caller"
	"kwdb-mcp-server/hosts/native/internal/database"
	"kwdb-mcp-server/hosts/native/internal/export"
)

// Pictures in ChartDir, which nobody looks after, are removed by the server. Those in ExportDir are the user's.
const (
	keepPictures = 24 * time.Hour
	maxPictures  = 1000
)

// openFiles opens the directory that callers' files go to, if any may be made.
func (s *Server) openFiles() (err error) {
	switch o := s.options; {
	case o.ExportDir != "":
		if s.exports, err = export.Open(o.ExportDir); err != nil {
			return fmt.Errorf("--export-dir must be a directory that the server can write to: %w", err)
		}
		s.files = s.exports
	case o.ChartsAsFiles && o.ChartDir == "":
		return errors.New("--chart-images off saves charts as files, and the user has no directory for them: give --export-dir")
	case o.ChartsAsFiles:
		if s.files, err = export.Open(o.ChartDir); err != nil {
			return fmt.Errorf("--chart-images off saves charts as files: give an --export-dir that the server can write to: %w", err)
		}
		s.files.PrunePictures(keepPictures, maxPictures)
	}
	return nil
}

func exportOwner(ctx context.Context, tenant *database.Tenant) export.Owner {
	return export.Owner{TenantID: tenant.ID, Subject: caller.From(ctx).Subject}
}

// fileOwner is exportOwner for a caller who may have no database, as a chart of metrics needs none.
func (s *Server) fileOwner(ctx context.Context) (export.Owner, error) {
	tenant, err := s.tenant(ctx)
	if errors.Is(err, caller.ErrNoTenant) {
		return export.Owner{Subject: caller.From(ctx).Subject}, nil
	} else if err != nil {
		return export.Owner{}, err
	}
	return exportOwner(ctx, tenant), nil
}

// downloadURL is empty unless the caller came over HTTP.
func (s *Server) downloadURL(ctx context.Context, path string) (string, error) {
	downloads := caller.From(ctx).DownloadURL
	if downloads == "" {
		return "", nil
	}
	link, err := s.files.Link(path)
	return downloads + link, err
}

func (s *Server) savePicture(ctx context.Context, png []byte) (*export.Picture, error) {
	owner, err := s.fileOwner(ctx)
	if err != nil {
		return nil, err
	}
	if s.exports == nil {
		s.files.PrunePictures(keepPictures, maxPictures-1)
	}
	var saved export.Picture
	if saved.Path, err = s.files.SavePicture(owner, png); err != nil {
		return nil, err
	}
	if saved.URL, err = s.downloadURL(ctx, saved.Path); err != nil {
		return nil, err
	}
	return &saved, nil
}

// OpenExport implements transport.Exports.
func (s *Server) OpenExport(ctx context.Context, secret, name string) (*os.File, error) {
	if s.files == nil {
		return nil, fs.ErrNotExist
	}
	owner, err := s.fileOwner(ctx)
	if err != nil {
		return nil, err
	}
	return s.files.OpenLinked(owner, secret, name)
}
