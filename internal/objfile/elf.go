package objfile

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zlib"
)

// MaxUnpacked is the largest compressed section that is read.
const MaxUnpacked = 2 << 30

var little = binary.LittleEndian

func (f *File) parseELF() error {
	file, err := elf.NewFile(bytes.NewReader(f.Data))
	if err != nil {
		return err
	}
	if file.Machine != elf.EM_X86_64 || file.Class != elf.ELFCLASS64 {
		return errNot64
	}
	f.Entry = file.Entry
	for _, section := range file.Sections {
		if section.Type == elf.SHT_NOBITS { // a debug file keeps the headers of what it leaves out
			continue
		}
		f.sections[section.Name] = Section{section.Addr, sync.OnceValue(func() []byte { return f.unpack(section) })}
	}
	f.buildID = buildIDIn(f.Content(".note.gnu.build-id"))
	for _, part := range file.Progs {
		content := f.part(part.Off, part.Filesz)
		switch {
		case part.Type == elf.PT_LOAD:
			f.segments = append(f.segments, segment{part.Vaddr, part.Off, part.Filesz, part.Flags&elf.PF_X != 0})
		case part.Type == elf.PT_GNU_EH_FRAME:
			f.sections[UnwindIndex] = Section{part.Vaddr, func() []byte { return content }}
		case part.Type == elf.PT_NOTE && f.buildID == "":
			f.buildID = buildIDIn(content)
		}
	}
	f.list = func() []symbol {
		stubs := f.stubs()
		symbols := make([]symbol, 0, (len(f.Content(".symtab"))+len(f.Content(".dynsym")))/elf.Sym64Size+len(stubs))
		symbols = f.appendSymbols(symbols, ".symtab", ".strtab")
		return append(f.appendSymbols(symbols, ".dynsym", ".dynstr"), stubs...)
	}
	return nil
}

var errNot64 = errors.New("it is not 64-bit x86 code")

func (f *File) unpack(section *elf.Section) []byte {
	if section.Flags&elf.SHF_COMPRESSED == 0 {
		return f.part(section.Offset, section.FileSize)
	}
	if section.Size > MaxUnpacked {
		return nil
	}
	const header, bestRatio = 24, 1032
	packed := f.part(section.Offset, section.FileSize)
	if len(packed) < header || elf.CompressionType(little.Uint32(packed)) != elf.COMPRESS_ZLIB {
		data, _ := section.Data()
		return data
	}
	// Unpacking is most of the time that naming a stack takes, and debug/elf is slower at it.
	unpacker, err := zlib.NewReader(bytes.NewReader(packed[header:]))
	if err != nil || section.Size > bestRatio*uint64(len(packed)) {
		return nil
	}
	data := make([]byte, section.Size)
	if _, err := io.ReadFull(unpacker, data); err != nil {
		return nil
	}
	return data
}

// buildIDIn looks through notes, each of which is two sizes, a type, a name and a value.
func buildIDIn(notes []byte) string {
	const header, buildID = 12, 3
	padded := func(size uint32) uint64 { return (uint64(size) + 3) &^ 3 }
	for len(notes) >= header {
		nameSize, valueSize, kind := little.Uint32(notes), little.Uint32(notes[4:]), little.Uint32(notes[8:])
		value := header + padded(nameSize)
		if value+uint64(valueSize) > uint64(len(notes)) {
			break
		}
		if kind == buildID && CString(notes[header:value]) == "GNU" {
			return hex.EncodeToString(notes[value:][:min(valueSize, 64)])
		}
		notes = notes[min(value+padded(valueSize), uint64(len(notes))):]
	}
	return ""
}

// appendSymbols reads a table in place. debug/elf would copy every name, of which a game has a million.
func (f *File) appendSymbols(symbols []symbol, table, strings string) []symbol {
	const indirectFunction = elf.STT_LOOS
	names := f.Content(strings)
	for entries := f.Content(table); len(entries) >= elf.Sym64Size; entries = entries[elf.Sym64Size:] {
		name, info, section := little.Uint32(entries), entries[4], elf.SectionIndex(little.Uint16(entries[6:]))
		isCode := elf.ST_TYPE(info) == elf.STT_FUNC || elf.ST_TYPE(info) == indirectFunction
		if isCode && section != elf.SHN_UNDEF && uint64(name) < uint64(len(names)) {
			symbols = append(symbols, symbol{
				start: little.Uint64(entries[8:]), size: little.Uint64(entries[16:]),
				name: names[name:], local: elf.ST_BIND(info) == elf.STB_LOCAL,
			})
		}
	}
	return symbols
}

// DebugLink gives the name and the CRC-32 of the debug file that was split off this one, if it records them.
func (f *File) DebugLink() (name string, checksum uint32) {
	link := f.Content(".gnu_debuglink")
	if len(link) < 8 {
		return "", 0
	}
	return CString(link), little.Uint32(link[len(link)-4:])
}
