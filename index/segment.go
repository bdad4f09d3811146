package index

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
	api "github.com/blevesearch/bleve_index_api"
	"github.com/blevesearch/vellum"
)

// A segment holds the documents of a bleve index, in the zap format that zap.md in blevesearch/zapx describes. bleve's
// own writer takes a map of terms for each document, and inverting those takes longer than all the rest of
// publishing. This one writes lists that are inverted already. In order, the file has:
//
//   - each document's id, and a table of where each is;
//   - for each field, the postings of its terms, and a dictionary that leads from a term to its postings;
//   - each field's name and the place of its dictionary, and a table of where each of those is;
//   - a footer, with the places of the two tables.
const (
	zapVersion = 17
	// zapChunkMode cuts a term's frequencies into a chunk for each chunkPostings documents that hold it.
	zapChunkMode, chunkPostings = 1026, 1024
	// zapOneHit marks a dictionary's entry that is not a place, but the term's only document and that one's length.
	zapOneHit, zapLengthShift = 1 << 63, 31
	// zapTextSection is the kind of section that holds an inverted index.
	zapTextSection = 0
	// zapNoValues stands for the place of the values that a field could be sorted by.
	zapNoValues = math.MaxUint64
)

// A segmentWriter keeps count of what it has written. Its buffer keeps the first error until it is flushed.
type segmentWriter struct {
	out     *bufio.Writer
	offset  uint64
	scratch []byte
}

func (w *segmentWriter) bytes(data []byte) {
	_, _ = w.out.Write(data)
	w.offset += uint64(len(data))
}

func (w *segmentWriter) varints(numbers ...uint64) {
	data := w.out.AvailableBuffer()
	for _, n := range numbers {
		data = binary.AppendUvarint(data, n)
	}
	w.bytes(data)
}

func (w *segmentWriter) sized(data []byte) {
	w.varints(uint64(len(data)))
	w.bytes(data)
}

func (w *segmentWriter) uint16(n uint16) {
	w.bytes(binary.BigEndian.AppendUint16(w.out.AvailableBuffer(), n))
}
func (w *segmentWriter) uint32(n uint32) {
	w.bytes(binary.BigEndian.AppendUint32(w.out.AvailableBuffer(), n))
}
func (w *segmentWriter) uint64(n uint64) {
	w.bytes(binary.BigEndian.AppendUint64(w.out.AvailableBuffer(), n))
}

// A dictionaryEntry leads from a term to its postings.
type dictionaryEntry struct {
	term  string
	value uint64
}

func writeSegment(file io.Writer, x *inverted) error {
	const bufferBytes = 256 << 10
	sum := crc32.NewIEEE()
	w := &segmentWriter{out: bufio.NewWriterSize(io.MultiWriter(file, sum), bufferBytes)}
	idTable := w.storeIDs(x.ids)

	// The ids come first, and the other fields by name.
	record, err := w.field("_id", api.IndexField|api.StoreField, idEntries(x.ids))
	if err != nil {
		return err
	}
	records := []uint64{record}
	for _, f := range []*field{x.tags, x.text} {
		entries, err := w.allPostings(f)
		if err != nil {
			return err
		}
		record, err := w.field(f.name, api.IndexField, entries)
		if err != nil {
			return err
		}
		records = append(records, record)
	}
	fieldTable := w.offset
	w.varints(uint64(len(records)))
	for _, record := range records {
		w.uint64(record)
	}

	w.uint32(0) // the length of the name of a cipher
	w.uint64(uint64(len(x.ids)))
	w.uint64(idTable)
	w.uint64(fieldTable)
	w.uint32(zapChunkMode)
	w.uint32(zapVersion)
	if err := w.out.Flush(); err != nil {
		return err
	}
	w.uint32(sum.Sum32())
	return w.out.Flush()
}

// storeIDs writes documents that store nothing but their ids, and returns the place of their table.
func (w *segmentWriter) storeIDs(ids []string) uint64 {
	const noOtherFields = 0 // is what Snappy makes of no bytes
	places := make([]uint64, len(ids))
	for i, id := range ids {
		places[i] = w.offset
		w.scratch = binary.AppendUvarint(w.scratch[:0], uint64(len(id)))
		w.varints(uint64(len(w.scratch)), uint64(len(id)+1))
		w.scratch = append(w.scratch, id...)
		w.scratch = append(w.scratch, noOtherFields)
		w.bytes(w.scratch)
	}
	table := w.offset
	for _, place := range places {
		w.uint64(place)
	}
	w.varints(0) // the number of nested documents
	return table
}

func idEntries(ids []string) []dictionaryEntry {
	entries := make([]dictionaryEntry, len(ids))
	for document, id := range ids {
		entries[document] = dictionaryEntry{id, zapOneHit | 1<<zapLengthShift | uint64(document)}
	}
	slices.SortFunc(entries, func(a, b dictionaryEntry) int { return strings.Compare(a.term, b.term) })
	return entries
}

func (w *segmentWriter) allPostings(f *field) ([]dictionaryEntry, error) {
	entries := make([]dictionaryEntry, 0, len(f.terms))
	for _, term := range slices.Sorted(maps.Keys(f.terms)) {
		list := f.terms[term]
		documents, err := roaring.BitmapOf(list.documents...).ToBytes()
		if err != nil {
			return nil, err
		}
		frequencies := w.offset
		w.frequencies(list, f.lengths)
		entries = append(entries, dictionaryEntry{term, w.offset})
		w.varints(frequencies, 0) // the term's positions in the texts are not kept
		w.sized(documents)
	}
	return entries, nil
}

// frequencies writes how often each of a term's documents holds it, and how long the document is. They come in
// chunks that each cover as many document numbers, after a list of where the chunks end.
func (w *segmentWriter) frequencies(list *postings, lengths []uint32) {
	chunkSize := len(lengths) / (len(list.documents)/chunkPostings + 1)
	chunks := (len(lengths)-1)/chunkSize + 1
	w.varints(uint64(chunks))
	data, next := w.scratch[:0], 0
	for chunk := range chunks {
		end := uint32((chunk + 1) * chunkSize)
		for ; next < len(list.documents) && list.documents[next] < end; next++ {
			data = binary.AppendUvarint(data, uint64(list.frequencies[next])<<1) // the low bit would promise positions
			data = binary.AppendUvarint(data, uint64(lengths[list.documents[next]]))
		}
		w.varints(uint64(len(data)))
	}
	w.bytes(data)
	w.scratch = data
}

// field writes a dictionary of entries that are in order, and returns the place of the record that leads to it.
func (w *segmentWriter) field(name string, options api.FieldIndexingOptions, entries []dictionaryEntry) (uint64, error) {
	var dictionary bytes.Buffer
	// As in bleve, no time is spent on finding terms that end alike.
	builder, err := vellum.New(&dictionary, &vellum.BuilderOpts{Encoder: 1, RegistryMRUSize: 1})
	if err != nil {
		return 0, err
	}
	for _, entry := range entries {
		w.scratch = append(w.scratch[:0], entry.term...)
		if err := builder.Insert(w.scratch, entry.value); err != nil {
			return 0, err
		}
	}
	if err := builder.Close(); err != nil {
		return 0, err
	}
	start := w.offset
	w.sized(dictionary.Bytes())
	section := w.offset
	w.varints(zapNoValues, zapNoValues, start)

	record := w.offset
	w.sized([]byte(name))
	w.varints(uint64(options), 1) // one section
	w.uint16(zapTextSection)
	w.uint64(section)
	return record, nil
}
