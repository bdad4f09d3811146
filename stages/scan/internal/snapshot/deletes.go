package snapshot

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/tablebayes/tablebayes/internal/duck"
)

// A deletion marks rows of a data file as deleted, by their positions in it. It is a deletion vector, which both
// formats store alike, or an Iceberg position delete file.
type deletion struct {
	// id is the log's name for it.
	id       string
	isVector bool
	// place is its file, unless the vector is inline. A vector starts at offset, and marks that many rows.
	place        string
	inline       []byte
	offset, rows int64
}

// A deltaVector is how Delta's log describes a deletion vector.
type deltaVector struct {
	StorageType, PathOrInlineDv string
	Offset                      int64
	SizeInBytes, Cardinality    int64
}

func (v *deltaVector) id() string {
	if v == nil {
		return ""
	}
	return fmt.Sprint(v.StorageType, v.PathOrInlineDv, "@", v.Offset)
}

func (t *Table) deltaDeletion(v *deltaVector) (d deletion, err error) {
	d = deletion{id: v.id(), isVector: true, offset: v.Offset, rows: v.Cardinality}
	text := v.PathOrInlineDv
	switch v.StorageType {
	case "i":
		d.inline, err = decodeZ85(text)
	case "u": // a folder's name, if any, and then a UUID
		const encodedUUID = 20
		cut := max(0, len(text)-encodedUUID)
		id, err := decodeZ85(text[cut:])
		if err != nil || len(id) != 16 {
			return d, t.damaged("%q is not the name of a deletion vector", text)
		}
		name := fmt.Sprintf("deletion_vector_%x-%x-%x-%x-%x.bin", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
		d.place = path.Join(t.folder.Root, text[:cut], name)
	case "p":
		if text, err = url.PathUnescape(text); err == nil {
			d.place, err = t.deltaPlace(text)
			return d, err
		}
	default:
		return d, t.unhandled("deletion vectors of storage type %q", v.StorageType)
	}
	if err != nil {
		return d, t.damaged("a deletion vector cannot be read: %v", err)
	}
	return d, nil
}

// decodeZ85 reads ZeroMQ's form of base 85, in which five characters are four bytes.
func decodeZ85(text string) ([]byte, error) {
	const digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
	errNotZ85 := errors.New("it is not in Z85")
	if len(text)%5 != 0 {
		return nil, errNotZ85
	}
	var decoded []byte
	for ; text != ""; text = text[5:] {
		var word uint64
		for i := range 5 {
			digit := strings.IndexByte(digits, text[i])
			if digit < 0 {
				return nil, errNotZ85
			}
			word = word*85 + uint64(digit)
		}
		if word > math.MaxUint32 {
			return nil, errNotZ85
		}
		decoded = binary.BigEndian.AppendUint32(decoded, uint32(word))
	}
	return decoded, nil
}

// unframe returns the vector that a file holds at an offset, between its length and its CRC-32, both big-endian.
func unframe(file io.ReaderAt, offset int64) ([]byte, error) {
	var length [4]byte
	if _, err := file.ReadAt(length[:], offset); err != nil {
		return nil, err
	}
	size := int64(binary.BigEndian.Uint32(length[:]))
	framed, err := io.ReadAll(io.NewSectionReader(file, offset+4, size+4))
	if err != nil {
		return nil, err
	}
	if int64(len(framed)) != size+4 || crc32.ChecksumIEEE(framed[:size]) != binary.BigEndian.Uint32(framed[size:]) {
		return nil, errors.New("its checksum is wrong")
	}
	return framed[:size], nil
}

// parseVector reads a magic number, a count of 32-bit Roaring bitmaps, and each bitmap after the high half of its
// positions, all little-endian. No file has 2^32 rows, so only the first may hold any.
func parseVector(vector []byte) (*roaring.Bitmap, error) {
	const magic = 1681511377
	in := bytes.NewReader(vector)
	var header struct {
		Magic   uint32
		Bitmaps uint64
	}
	if err := binary.Read(in, binary.LittleEndian, &header); err != nil || header.Magic != magic {
		return nil, errors.New("it is not a portable Roaring bitmap")
	}
	positions := roaring.New()
	if header.Bitmaps == 0 {
		return positions, nil
	}
	var high uint32
	if err := binary.Read(in, binary.LittleEndian, &high); err != nil || high != 0 || header.Bitmaps > 1 {
		return nil, errors.New("it marks rows that no file has")
	}
	if _, err := positions.ReadFrom(in); err != nil {
		return nil, err
	}
	if err := positions.Validate(); err != nil {
		return nil, err
	}
	// Validate passes a run of positions that overflows its block of 65,536.
	last, ordered := int64(-1), true
	positions.Iterate(func(row uint32) bool {
		ordered = int64(row) > last && positions.Contains(row) && row <= positions.Maximum()
		last = int64(row)
		return ordered
	})
	if !ordered {
		return nil, errors.New("its positions are out of order")
	}
	return positions, nil
}

func readVector(d deletion, local string) (*roaring.Bitmap, error) {
	vector := d.inline
	if d.place != "" {
		file, err := os.Open(local)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if vector, err = unframe(file, d.offset); err != nil {
			return nil, err
		}
	}
	positions, err := parseVector(vector)
	if err == nil && positions.GetCardinality() != uint64(d.rows) {
		err = fmt.Errorf("it marks %d rows, and the log says %d", positions.GetCardinality(), d.rows)
	}
	return positions, err
}

// readPositions reads an Iceberg position delete file, and returns the positions by the data files' names in the log.
func readPositions(ctx context.Context, db *duck.DB, local string) (map[string]*roaring.Bitmap, error) {
	rows, err := db.Query(ctx, "SELECT file_path::VARCHAR, pos::UINTEGER::BIGINT FROM "+readParquet(local)+
		" WHERE file_path IS NOT NULL AND pos IS NOT NULL")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	byFile := map[string]*roaring.Bitmap{}
	return byFile, rows.Each(func(chunk *duck.Chunk) error {
		paths, positions := chunk.Vector(0), duck.Values[int64](chunk.Vector(1))
		for row := range chunk.Len() {
			name := paths.String(row)
			if byFile[name] == nil {
				byFile[strings.Clone(name)] = roaring.New()
			}
			byFile[name].Add(uint32(positions[row]))
		}
		return nil
	})
}

// A deleteReader finds the deleted rows of data files. It reads each position delete file once.
type deleteReader struct {
	*Table
	positions map[string]map[string]*roaring.Bitmap
}

// deleted returns the positions of a file's deleted rows.
func (r deleteReader) deleted(ctx context.Context, f *File) (*roaring.Bitmap, error) {
	all := roaring.New()
	for _, d := range f.deletes {
		local := ""
		if d.place != "" && r.positions[d.place] == nil {
			locals, err := r.fetch(ctx, d.place)
			if err != nil {
				return nil, err
			}
			local = locals[0]
		}
		var marked *roaring.Bitmap
		var err error
		if d.isVector {
			marked, err = readVector(d, local)
		} else {
			if r.positions[d.place] == nil {
				r.positions[d.place], err = readPositions(ctx, r.db, local)
			}
			marked = r.positions[d.place][f.logged]
		}
		if err != nil {
			return nil, r.unreadable(ctx, "the list of the rows deleted from "+path.Base(f.place), err)
		}
		if marked != nil {
			all.Or(marked)
		}
	}
	return all, nil
}
