package source

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tablebayes/tablebayes/internal/fault"
	"github.com/tablebayes/tablebayes/stages/scan/internal/typing"
)

const (
	// maxPartBytes bounds, unpacked, each part of a workbook that is held in memory, its strings above all.
	maxPartBytes = 512 << 20
	// maxRowBytes bounds the XML of one row.
	maxRowBytes = 2 * maxRecordBytes
	// sheetColumns is the most that Excel has.
	sheetColumns = 16384
)

// A workbook reads xlsx. It streams a sheet together with its cells' formats, which alone tell a date from
// a number, and which excelize gives only for a sheet that is whole in memory.
type workbook struct {
	ctx     context.Context
	archive *zip.ReadCloser
	strings []string
	formats []numberFormat // by style
	epoch   float64        // the serial number of 1970-01-01
	sheets  []worksheet
	// stale says that the workbook asks to be calculated when it is opened, as those that libraries write do.
	stale bool
}

type worksheet struct {
	name, part string
	hidden     bool
}

// richText is a string that may be in runs. Phonetic guides are not part of it.
type richText struct {
	Text string   `xml:"t"`
	Runs []string `xml:"r>t"`
}

var escapes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`) })

func (r richText) String() string {
	text := r.Text + strings.Join(r.Runs, "")
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapes().ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}

func (in *Input) readXLSX(ctx context.Context, f File, g *grid) error {
	archive, err := zip.OpenReader(f.local)
	if err != nil {
		return unreadable(ctx, f, err)
	}
	defer archive.Close()
	book := &workbook{ctx: ctx, archive: archive, epoch: typing.ExcelEpoch}
	if err := book.load(); err != nil {
		return unreadable(ctx, f, err)
	}
	chosen, err := in.chooseSheet(f, book)
	if err != nil {
		return err
	}
	rows, err := book.openSheet(chosen.part)
	if err != nil {
		return unreadable(ctx, f, err)
	}
	defer rows.part.Close()
	g.at.Unit, g.sharesMarkers = "row", true
	sheet := sheet{grid: g, ragged: true, next: func() (record, error) {
		r, err := rows.next()
		if err != nil && !errors.Is(err, io.EOF) {
			err = unreadable(ctx, f, err)
		}
		return r, err
	}}
	if err := sheet.read(); err != nil {
		return err
	}
	if rows.merged != "" {
		in.note("%s has cells merged across rows, such as %.30s; the first row has the value, and the rest are NULL", f.Path, rows.merged)
	}
	for _, i := range slices.Sorted(maps.Keys(rows.formulas)) {
		name := ""
		if i < len(sheet.names) {
			name = sheet.names[i]
		}
		if cell := rows.uncalculated(i); cell != "" && !in.spec.unused(name) {
			return fault.Input("column %q of %s has formulas that were never calculated, as in cell %.12s; "+
				"open the workbook in a spreadsheet and save it, or leave the column out with %s",
				name, f.Path, cell, fault.Option("exclude"))
		}
	}
	return nil
}

// decode reads a whole part, and leaves into alone if the workbook names none.
func (b *workbook) decode(name string, into any) error {
	if name == "" {
		return nil
	}
	part, err := b.archive.Open(name)
	if err != nil {
		return fmt.Errorf("it is not a whole workbook, since it has no %s", name)
	}
	defer part.Close()
	if info, err := part.Stat(); err != nil || info.Size() > maxPartBytes {
		return fmt.Errorf("%s is larger than the limit of 512 MiB; save the sheet as CSV", name)
	}
	return xml.NewDecoder(contextReader{b.ctx, part}).Decode(into)
}

func (b *workbook) load() error {
	var book struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Calculation struct {
			OnLoad bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	root, err := b.links("")
	if err != nil {
		return err
	}
	main := cmp.Or(root["officeDocument"], "xl/workbook.xml")
	if err := b.decode(main, &book); err != nil {
		return err
	}
	parts, err := b.links(main)
	if err != nil {
		return err
	}
	b.stale = book.Calculation.OnLoad
	if book.Properties.From1904 {
		b.epoch -= 1462
	}
	if err := errors.Join(b.loadStrings(parts["sharedStrings"]), b.loadFormats(parts["styles"])); err != nil {
		return err
	}
	for _, s := range book.Sheets {
		b.sheets = append(b.sheets, worksheet{s.Name, parts[s.ID], strings.Contains(strings.ToLower(s.State), "hidden")})
	}
	return nil
}

// links returns the parts that a part refers to, by id and by type. The package itself is the part with no name.
func (b *workbook) links(part string) (map[string]string, error) {
	var links struct {
		Links []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:"Type,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	folder, name := path.Split(part)
	if err := b.decode(folder+"_rels/"+name+".rels", &links); err != nil && part != "" {
		return nil, err
	}
	parts := map[string]string{}
	for _, link := range links.Links {
		target, absolute := strings.CutPrefix(link.Target, "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		parts[link.ID], parts[path.Base(link.Type)] = target, target
	}
	return parts, nil
}

func (b *workbook) loadStrings(part string) error {
	var shared struct {
		Items []richText `xml:"si"`
	}
	err := b.decode(part, &shared)
	for _, item := range shared.Items {
		b.strings = append(b.strings, item.String())
	}
	return err
}

func (b *workbook) loadFormats(part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []format `xml:"numFmts>numFmt"`
		Cells  []format `xml:"cellXfs>xf"`
	}
	err := b.decode(part, &styles)
	codes := map[int]string{}
	for _, custom := range styles.Custom {
		codes[custom.ID] = custom.Code
	}
	for _, style := range styles.Cells {
		b.formats = append(b.formats, formatOfCode(style.ID, codes[style.ID]))
	}
	return err
}

// How much a sheet looks like a table.
const (
	emptySheet = iota
	remarkSheet
	tableSheet
)

// rank looks at a sheet's first rows. A table has at least two with two cells.
func (b *workbook) rank(sheet worksheet) (int, error) {
	rows, err := b.openSheet(sheet.part)
	if err != nil {
		return 0, err
	}
	defer rows.part.Close()
	for filled, wide := 0, 0; ; {
		r, err := rows.next()
		if errors.Is(err, io.EOF) {
			return min(filled, remarkSheet), nil
		} else if err != nil {
			return 0, err
		}
		filled, wide = filled+min(1, r.filled()), wide+min(1, r.filled()/2)
		if wide == 2 || filled > headerReach {
			return tableSheet, nil
		}
	}
}

// chooseSheet returns the sheet that the user named, or the only visible one that holds a table.
func (in *Input) chooseSheet(f File, b *workbook) (worksheet, error) {
	sheets := b.sheets
	if in.spec.From == "" {
		var ranked [tableSheet + 1][]worksheet
		for _, sheet := range slices.DeleteFunc(sheets, func(s worksheet) bool { return s.hidden }) {
			rank, err := b.rank(sheet)
			if err != nil {
				return worksheet{}, unreadable(b.ctx, f, err)
			}
			ranked[rank] = append(ranked[rank], sheet)
		}
		if sheets = ranked[tableSheet]; len(sheets) == 0 {
			sheets = ranked[remarkSheet]
		} else if len(ranked[remarkSheet]) > 0 {
			in.note("read sheet %q of %s, the only one that holds a table", sheets[0].name, f.Path)
		}
	}
	names := make([]string, len(sheets))
	for i, sheet := range sheets {
		names[i] = sheet.name
	}
	i, err := in.choose("sheet", names)
	if err != nil {
		return worksheet{}, err
	}
	return sheets[i], nil
}
