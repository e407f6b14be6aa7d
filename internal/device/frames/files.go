//go:build linux

package frames

import (
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// textIn reads one of the kernel's small files, or gives "". It takes three system calls where os.ReadFile takes ten.
func textIn(path string) string {
	file, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(file)
	var text [4096]byte
	n, _ := unix.Read(file, text[:])
	return strings.TrimSpace(string(text[:max(n, 0)]))
}

// numbersIn gives the whole numbers that a file starts with.
func numbersIn(path string) []int64 { return numbers(textIn(path)) }

func numbers(text string) (found []int64) {
	for word := range strings.FieldsSeq(text) {
		number, err := strconv.ParseInt(word, 10, 64)
		if err != nil {
			break
		}
		found = append(found, number)
	}
	return found
}

// fieldsIn reads lines of a name, a separator and a value.
func fieldsIn(path, separator string) map[string]string {
	fields := map[string]string{}
	for line := range strings.Lines(textIn(path)) {
		if name, value, found := strings.Cut(line, separator); found {
			fields[strings.TrimSpace(name)] = strings.Trim(value, " \t\n\"")
		}
	}
	return fields
}
