package preflight

import (
	"bytes"
	"debug/elf"
	"debug/pe"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
)

// facts are what the checks need to know of one file's content.
type facts struct {
	Pointer   bool   // a Git LFS pointer, in place of the file
	Kind      string // ELF or PE, for a program or library that the Deck could load
	Cut       bool
	Loader    string
	Libraries []string
	Versions  map[string][]string // of symbols, by library
	Path      []string            // the folders in which it tells the loader to look
}

const lfsPointer = "version https://git-lfs.github.com/spec/"

// examine says nothing of a file that it cannot make sense of: the loader asks less of one than these parsers do.
func examine(file io.ReaderAt, size int64) (f facts) {
	defer func() { _ = recover() }() // the debug packages do not promise to survive damaged input
	start := make([]byte, len(lfsPointer))
	_, _ = file.ReadAt(start, 0)
	switch {
	case string(start) == lfsPointer:
		f.Pointer = true
	case bytes.HasPrefix(start, []byte(elf.ELFMAG)):
		f.readELF(file, uint64(size))
	case bytes.HasPrefix(start, []byte("MZ")):
		f.readPE(file, size)
	}
	return f
}

func (f *facts) readELF(file io.ReaderAt, size uint64) {
	program, err := elf.NewFile(file)
	if err != nil {
		f.Cut = errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		return
	}
	// A file of debug symbols describes segments that it does not have.
	text := program.Section(".text")
	if program.Machine != elf.EM_X86_64 || program.Type == elf.ET_REL || text != nil && text.Type == elf.SHT_NOBITS {
		return
	}
	f.Kind = ELF
	for _, segment := range program.Progs {
		f.Cut = f.Cut || segment.Type == elf.PT_LOAD && segment.Filesz > 0 && segment.Off+segment.Filesz > size
		if segment.Type == elf.PT_INTERP {
			name, _ := io.ReadAll(io.LimitReader(segment.Open(), 4096))
			f.Loader, _, _ = strings.Cut(string(name), "\x00")
		}
	}
	// Godot appends its pack after the table of sections, as one of them.
	f.Cut = f.Cut || slices.ContainsFunc(program.Sections, func(s *elf.Section) bool {
		return s.Type == elf.SHT_PROGBITS && s.Offset+s.FileSize > size
	})
	f.Libraries, _ = program.ImportedLibraries()
	for _, tag := range []elf.DynTag{elf.DT_RPATH, elf.DT_RUNPATH} {
		paths, _ := program.DynString(tag)
		for _, path := range paths {
			f.Path = append(f.Path, strings.Split(path, ":")...)
		}
	}
	needs, _ := program.DynamicVersionNeeds()
	f.Versions = map[string][]string{}
	for _, library := range needs {
		for _, need := range library.Needs {
			if need.Flags&elf.VER_FLG_WEAK == 0 {
				f.Versions[library.Name] = append(f.Versions[library.Name], need.Dep)
			}
		}
	}
}

// readAt decodes a little-endian value, and reports whether all of it was there.
func readAt(file io.ReaderAt, offset int64, into any) bool {
	return binary.Read(io.NewSectionReader(file, offset, math.MaxInt32), binary.LittleEndian, into) == nil
}

// readPEHeader returns the header of a Windows program, and the offset of its table of sections.
func readPEHeader(file io.ReaderAt) (header pe.FileHeader, sectionsAt int64, ok bool) {
	const offsetAt = 0x3c // in the DOS header
	var offset uint32
	var magic [4]byte
	ok = readAt(file, offsetAt, &offset) && readAt(file, int64(offset), &magic) &&
		string(magic[:]) == "PE\x00\x00" && readAt(file, int64(offset)+4, &header)
	return header, int64(offset) + 4 + int64(binary.Size(header)) + int64(header.SizeOfOptionalHeader), ok
}

func (f *facts) readPE(file io.ReaderAt, size int64) {
	header, sectionsAt, ok := readPEHeader(file)
	if !ok {
		return
	}
	f.Kind = PE
	const padding = 512 // that some linkers count and do not write
	sections := make([]pe.SectionHeader32, header.NumberOfSections)
	f.Cut = !readAt(file, sectionsAt, sections) ||
		int64(header.PointerToSymbolTable)+int64(header.NumberOfSymbols)*pe.COFFSymbolSize > size ||
		slices.ContainsFunc(sections, func(s pe.SectionHeader32) bool {
			return int64(s.PointerToRawData)+int64(s.SizeOfRawData) >= size+padding
		})
	program, err := pe.NewFile(file)
	if err != nil {
		return
	}
	symbols, _ := program.ImportedSymbols()
	for _, symbol := range symbols {
		f.Libraries = append(f.Libraries, strings.ToLower(symbol[strings.LastIndex(symbol, ":")+1:]))
	}
	slices.Sort(f.Libraries)
	f.Libraries = slices.Compact(f.Libraries)
}
