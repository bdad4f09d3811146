package artifacts

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"os"
	"sync"
)

const (
	// blockSize is how much one CRC covers: little to read beside one column, and few for the manifest to list.
	blockSize = 256 << 10
	crcDigits = 8
)

var errChecksum = errors.New("its content does not match its checksum")

func castagnoli(crc uint32, p []byte) uint32 {
	return crc32.Update(crc, crc32.MakeTable(crc32.Castagnoli), p)
}

// A summer takes the checksum of what is written to it.
type summer struct {
	sha    hash.Hash
	size   int64
	crc    uint32 // of the unfinished block
	blocks []byte
}

func newSummer() *summer { return &summer{sha: sha256.New()} }

func (s *summer) Write(p []byte) (int, error) {
	s.sha.Write(p)
	for rest := p; len(rest) > 0; {
		n := min(len(rest), blockSize-int(s.size%blockSize))
		s.crc = castagnoli(s.crc, rest[:n])
		s.size += int64(n)
		rest = rest[n:]
		if s.size%blockSize == 0 {
			s.blocks, s.crc = fmt.Appendf(s.blocks, "%08x", s.crc), 0
		}
	}
	return len(p), nil
}

func (s *summer) checksum() Checksum {
	blocks := string(s.blocks)
	if s.size%blockSize != 0 {
		blocks += fmt.Sprintf("%08x", s.crc)
	}
	return Checksum{Size: s.size, SHA256: hex.EncodeToString(s.sha.Sum(nil)), CRC32C: blocks}
}

func checksumOf(r io.Reader) (Checksum, error) {
	s := newSummer()
	_, err := io.Copy(s, r)
	return s.checksum(), err
}

func (c Checksum) checkBlock(block []byte, number int) error {
	end := (number + 1) * crcDigits
	if end > len(c.CRC32C) || c.CRC32C[end-crcDigits:end] != fmt.Sprintf("%08x", castagnoli(0, block)) {
		return errChecksum
	}
	return nil
}

// A checkedFile gives out no byte before it has checked the block that holds it.
type checkedFile struct {
	file *os.File
	sum  Checksum
}

// A checkedBlock is memory for one block, which remembers what it holds.
type checkedBlock struct {
	file   *os.File // nil if it holds nothing
	number int64
	data   []byte
}

// blockPool nearly always hands a goroutine the block that it last put back. A column is read in many small steps, and
// each of its blocks is thus read and checked only once.
var blockPool = sync.Pool{New: func() any { return &checkedBlock{data: make([]byte, blockSize)} }}

func (f checkedFile) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, io.ErrUnexpectedEOF
	}
	block := blockPool.Get().(*checkedBlock)
	defer blockPool.Put(block)
	n := 0
	for n < len(p) {
		at := offset + int64(n)
		if at >= f.sum.Size {
			return n, io.EOF
		}
		if err := f.load(block, at/blockSize); err != nil {
			return n, err
		}
		n += copy(p[n:], block.data[at%blockSize:])
	}
	return n, nil
}

// load reads and checks one block of the file, unless it is there already.
func (f checkedFile) load(block *checkedBlock, number int64) error {
	if block.file == f.file && block.number == number {
		return nil
	}
	start := number * blockSize
	block.file, block.data = nil, block.data[:min(blockSize, f.sum.Size-start)]
	if _, err := f.file.ReadAt(block.data, start); errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	} else if err != nil {
		return err
	}
	if err := f.sum.checkBlock(block.data, int(number)); err != nil {
		return err
	}
	block.file, block.number = f.file, number
	return nil
}

// sealOf hashes a manifest's text, in which the seal now stands as present.
func sealOf(text []byte, present string) (string, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, text); err != nil {
		return "", err
	}
	const key = `"manifest_sha256":"`
	sum := sha256.Sum256(bytes.Replace(compact.Bytes(), []byte(key+present+`"`), []byte(key+`"`), 1))
	return hex.EncodeToString(sum[:]), nil
}

// sealed returns the text of manifest.json.
func sealed(m Manifest) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	m.Seal = ""
	err := encoder.Encode(m)
	if err != nil {
		return nil, err
	}
	if m.Seal, err = sealOf(text.Bytes(), ""); err != nil {
		return nil, err
	}
	text.Reset()
	err = encoder.Encode(m)
	return text.Bytes(), err
}
