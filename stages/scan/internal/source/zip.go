package source

import (
	"archive/zip"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/internal/textutil"
)

// unzip puts in the place of each zip archive a temporary copy of the table within it. Among several files, only
// those named .zip are looked at.
func (in *Input) unzip(ctx context.Context) error {
	var zipped, plain string
	chosen := false
	for i := range in.Files {
		f := &in.Files[i]
		if len(in.Files) > 1 && !strings.EqualFold(path.Ext(f.Path), ".zip") {
			if formatByName(f.Path) != "" {
				plain = f.Path
			}
			continue
		}
		if format, err := formatByContent(*f); err != nil || format != formatXLSX {
			continue // settleFormat says what is wrong with it
		}
		byName, err := in.unzipFile(ctx, f)
		if err != nil {
			return err
		}
		zipped, chosen = f.Path, chosen || byName
	}
	if zipped != "" && plain != "" {
		return fault.Input("%s holds both %s and %s, which may be the same rows; choose with a glob", in.Name, zipped, plain)
	}
	if chosen {
		in.spec.From = ""
	}
	return nil
}

// unzipFile leaves a workbook as it is. It reports whether the from option chose the member.
func (in *Input) unzipFile(ctx context.Context, f *File) (byName bool, err error) {
	archive, err := zip.OpenReader(f.local)
	if err != nil {
		return false, unreadable(ctx, *f, err)
	}
	defer archive.Close()
	has := func(name string) bool {
		return slices.ContainsFunc(archive.File, func(member *zip.File) bool { return member.Name == name })
	}
	switch {
	case has("_rels/.rels"), has("xl/workbook.xml"):
		return false, nil
	case has("mimetype") && has("content.xml"):
		return false, fault.Input("%s is an OpenDocument file; save it as .xlsx or as CSV", f.Path)
	}
	member, byName, err := in.chooseMember(archive.File)
	if err != nil {
		return false, err
	}
	const encrypted = 1
	if member.Flags&encrypted != 0 {
		return false, fault.Input("%s has a password; unzip it first", f.Path)
	}
	// The copy keeps the member's extensions, which may tell its format. No other part of its name is trusted.
	_, local := in.scratch()
	extension := path.Ext(member.Name)
	if formatByName(member.Name) != "" {
		local += path.Ext(strings.TrimSuffix(member.Name, extension)) + extension
	}
	if err := extract(ctx, member, local); err != nil {
		return false, unreadable(ctx, *f, err)
	}
	if len(archive.File) > 1 && len(in.Files) == 1 {
		in.note("read %s of %s", member.Name, in.Name)
	}
	f.local = local
	return byName, nil
}

func extract(ctx context.Context, member *zip.File, to string) error {
	packed, err := member.Open()
	if err != nil {
		return err
	}
	defer packed.Close()
	out, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, contextReader{ctx, packed})
	return errors.Join(err, out.Close())
}

// chooseMember returns the member that the user named, or the only one that is most like a table.
func (in *Input) chooseMember(members []*zip.File) (member *zip.File, byName bool, err error) {
	from := in.spec.From
	best := 1
	var tables []*zip.File
	var names []string
	for _, member := range members {
		if from != "" && strings.EqualFold(member.Name, from) {
			return member, true, nil
		}
		switch likeness := tableLikeness(member); {
		case likeness > best:
			best, tables = likeness, []*zip.File{member}
		case likeness == best:
			tables = append(tables, member)
		}
	}
	if len(tables) == 1 {
		return tables[0], false, nil // from may still name a sheet or a table within it
	}
	for _, member := range tables {
		names = append(names, member.Name)
	}
	i, err := in.choose("file", names)
	if err != nil {
		return nil, false, err
	}
	return tables[i], true, nil
}

// tableLikeness is 0 for folders and the notes that come with a table, and greater the surer a name is of being one.
func tableLikeness(member *zip.File) int {
	name := strings.ToLower(member.Name)
	base := path.Base(name)
	isNote := slices.ContainsFunc([]string{"readme", "license", "licence"}, func(start string) bool {
		return strings.HasPrefix(base, start)
	})
	switch extension := path.Ext(base); {
	case member.FileInfo().IsDir(), isNote, strings.HasPrefix(name, "__macosx/"), textutil.Hidden(base):
		return 0
	case formatByName(name) != "", extension == ".data", extension == ".dat":
		return 3
	case extension == ".txt":
		return 2
	}
	return 1
}
