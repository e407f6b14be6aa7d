package saves

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"

	"github.com/klauspost/compress/zstd"

	"deckhand/internal/fault"
)

// Pack writes the set as a tar archive.
func (s *Set) Pack(to io.Writer) error {
	buffer := bufio.NewWriterSize(to, 256<<10)
	archive := tar.NewWriter(buffer)
	for _, file := range s.Files {
		if err := file.pack(archive); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), buffer.Flush())
}

// PackCompressed is Pack for a slow link. The archive of many small files is mostly padding.
func (s *Set) PackCompressed(to io.Writer) error {
	packer, _ := zstd.NewWriter(to, zstd.WithEncoderLevel(zstd.SpeedFastest)) // only a bad option fails
	return errors.Join(s.Pack(packer), packer.Close())
}

// UnpackCompressed reads what PackCompressed wrote into a folder.
func UnpackCompressed(from io.Reader, folder string) error {
	unpacker, _ := zstd.NewReader(from, zstd.WithDecoderConcurrency(1))
	defer unpacker.Close()
	return Unpack(unpacker, folder)
}

func (f File) pack(archive *tar.Writer) error {
	header := tar.Header{
		Typeflag: tar.TypeReg, Name: f.Name, Size: f.Size, Mode: int64(f.Mode.Perm()), ModTime: f.Modified,
		Format: tar.FormatPAX,
	}
	if f.Mode.IsDir() {
		header.Typeflag = tar.TypeDir
	}
	content, err := f.open()
	if err != nil {
		return err
	}
	defer content.Close()
	if err := archive.WriteHeader(&header); err != nil {
		return err
	}
	size, err := io.Copy(archive, content)
	if errors.Is(err, tar.ErrWriteTooLong) || err == nil && size < f.Size {
		return fault.New(fault.Failed, "%s changed while it was being copied", f.path).
			Fix("Close whatever writes to it, and try again.")
	}
	return err
}

// Unpack reads what Pack wrote into a folder, and reads no further.
func Unpack(from io.Reader, folder string) error {
	to, err := newWriter(folder)
	if err != nil {
		return err
	}
	defer to.close()
	for archive := tar.NewReader(from); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		file := File{Name: header.Name, Mode: header.FileInfo().Mode(), Modified: header.ModTime}
		if err := to.write(file, archive); err != nil {
			return err
		}
	}
}
