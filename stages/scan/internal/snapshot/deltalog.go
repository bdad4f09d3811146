package snapshot

import (
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/tablebayes/tablebayes/internal/fault"
)

const deltaLog = "_delta_log"

var (
	commitName = regexp.MustCompile(`^(\d{20})\.json$`)
	// A checkpoint is one Parquet file, or part o of p, or a file of either format that is named by a UUID.
	checkpointName = regexp.MustCompile(
		`^(\d{20})\.checkpoint\.(?:parquet|\d{10}\.(\d{10})\.parquet|[0-9a-fA-F-]{36}\.(?:json|parquet))$`)
)

// A logListing is the files of a Delta log, by version.
type logListing struct {
	commits map[int64]string
	// checkpoints has the files of one whole checkpoint.
	checkpoints map[int64][]string
	latest      int64
}

// parseListing passes over compacted commits, which only repeat others, and checkpoints that lack a part.
func parseListing(names []string) logListing {
	l := logListing{commits: map[int64]string{}, checkpoints: map[int64][]string{}, latest: -1}
	parts := map[[2]int64][]string{} // by version and number of parts
	for _, name := range slices.Sorted(slices.Values(names)) {
		match := commitName.FindStringSubmatch(name)
		if match == nil {
			match = checkpointName.FindStringSubmatch(name)
		}
		if match == nil {
			continue
		}
		version, err := strconv.ParseInt(match[1], 10, 64)
		if err != nil {
			continue
		}
		l.latest = max(l.latest, version)
		switch {
		case len(match) == 2:
			l.commits[version] = name
		case match[2] == "":
			l.checkpoints[version] = []string{name}
		default:
			count, _ := strconv.ParseInt(match[2], 10, 64) // ten digits
			key := [2]int64{version, count}
			parts[key] = append(parts[key], name)
			if int64(len(parts[key])) == count {
				l.checkpoints[version] = parts[key]
			}
		}
	}
	return l
}

// segment returns the files to replay for a version: the last checkpoint, and the commits after it. If one of
// those is not there, it returns that commit's version as missing, which is otherwise -1.
func (l logListing) segment(version int64) (checkpoint, commits []string, missing int64) {
	for ; version >= 0 && l.checkpoints[version] == nil; version-- {
		if l.commits[version] == "" {
			return nil, nil, version
		}
		commits = append(commits, l.commits[version])
	}
	slices.Reverse(commits)
	return l.checkpoints[version], commits, -1
}

func (t *Table) openDelta(ctx context.Context, choice string) error {
	dir := path.Join(t.folder.Root, deltaLog)
	names, err := t.folder.List(ctx, dir)
	if err != nil {
		return err
	}
	listing := parseListing(names)
	if listing.latest < 0 {
		return t.damaged("%s holds no commit", deltaLog)
	}
	version := listing.latest
	if choice != "" {
		version, err = strconv.ParseInt(choice, 10, 64)
		if err != nil || version < 0 || version > listing.latest {
			return fault.Input("the Delta table %s has no version %q; give %s a number up to %d",
				t.Name(), choice, fault.Option("snapshot"), listing.latest)
		}
	}
	checkpoint, commits, missing := listing.segment(version)
	if missing >= 0 {
		kept := slices.Sorted(maps.Keys(listing.checkpoints))
		if len(kept) > 0 && version < kept[0] {
			return fault.Input("version %d of the Delta table %s has been cleaned from its log; give %s %d or later",
				version, t.Name(), fault.Option("snapshot"), kept[0])
		}
		return t.damaged("commit %d is missing from its log", missing)
	}
	// A table that is made anew has the same versions, but not the same commits.
	last := listing.commits[version]
	if last == "" {
		last = checkpoint[0]
	}
	content, err := t.read(ctx, path.Join(dir, last))
	if err != nil {
		return err
	}
	t.id = strconv.FormatInt(version, 10)
	t.Fingerprint = digest(t.id, string(content))
	t.list = func(ctx context.Context) error {
		return t.listDelta(ctx, within(dir, checkpoint), within(dir, commits))
	}
	return nil
}

func within(dir string, names []string) (places []string) {
	for _, name := range names {
		places = append(places, path.Join(dir, name))
	}
	return places
}
