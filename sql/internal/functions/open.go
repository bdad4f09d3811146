package functions

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tablebayes/tablebayes/artifacts"
	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/layout"
	"github.com/tablebayes/tablebayes/sql/internal/capi"
	"github.com/tablebayes/tablebayes/stages/infer"
)

// open leases the run of a model that a session's statement sees, if the session may read it.
func open(session capi.Session, name string) (*infer.Lease[*run], error) {
	if name == "" {
		return nil, fault.Input("the model's path is empty")
	}
	if isURL(name) {
		return openURL(session, strings.Clone(name))
	}
	path, err := filepath.Abs(strings.Clone(name))
	if err != nil {
		return nil, err
	}
	// The session is asked first, since even why a model does not open tells of files that it may not see.
	current, missing := artifacts.Current(path)
	if missing != nil {
		if err := session.TryOpen(filepath.Join(path, layout.Manifest)); errors.Is(err, fs.ErrPermission) {
			return nil, forbidden(name)
		}
		current = "" // the statement may have a run open from before
	} else if err := checkAccess(session, name, current); errors.Is(err, errForbidden) {
		return nil, err
	} else if err != nil {
		current = ""
	}
	began, err := session.Began()
	if err != nil {
		return nil, err
	}
	lease, err := models.lease(path, began)
	if err != nil {
		return nil, err
	}
	if seen := lease.Model.Run().Path(); seen != current {
		if err := checkAccess(session, name, seen); err != nil {
			lease.Release()
			return nil, err
		}
	}
	return lease, nil
}

var errForbidden = errors.New("file system operations are disabled by configuration")

func forbidden(name string) error {
	return fault.Input("Permission Error: cannot access the model %q: %w; list it in DuckDB's allowed_directories", name, errForbidden)
}

// checkAccess refuses a run unless the session's own SQL could read its manifest and its tables.
func checkAccess(session capi.Session, name, run string) error {
	files := []string{layout.Manifest}
	if session.Restricted() {
		entries, err := os.ReadDir(run)
		if err != nil {
			return forbidden(name)
		}
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".parquet" {
				files = append(files, entry.Name())
			}
		}
	}
	for _, file := range files {
		err := session.TryOpen(filepath.Join(run, file))
		if errors.Is(err, fs.ErrPermission) {
			return forbidden(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// use lends work a model's run.
func use(session capi.Session, name string, work func(*run) error) error {
	lease, err := open(session, name)
	if err != nil {
		return err
	}
	defer lease.Release()
	return work(lease.Value)
}

// WithRun lends work the path of the run that the session's statement sees, for a function of one host's own.
func WithRun(session capi.Session, name string, work func(path string) error) error {
	return use(session, name, func(r *run) error { return work(r.model.Run().Path()) })
}

// leases has the models that a scan keeps open, by name, so that they are not pruned however long it stalls.
type leases map[string]*infer.Lease[*run]

// useInScan is use for a function that is called again for each chunk of rows.
func useInScan(scan *capi.Scan, name string, work func(*run) error) error {
	if scan.State == nil {
		scan.State = leases{}
	}
	held := scan.State.(leases)
	if held[name] == nil {
		if len(held) >= maxOpen {
			return use(scan.Session, name, work)
		}
		lease, err := open(scan.Session, name)
		if err != nil {
			return err
		}
		held[name] = lease
	}
	return work(held[name].Value)
}

// Close ends the scan.
func (held leases) Close() error {
	for _, lease := range held {
		lease.Release()
	}
	return nil
}
