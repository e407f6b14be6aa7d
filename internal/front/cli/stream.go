package cli

import (
	"os"
	"sync/atomic"
)

// stream is stdout or stderr. It remembers a failed write, so that no caller has to check its own.
type stream struct {
	file    *os.File
	failed  func(error) // hears of each failure, if it is set
	failure atomic.Pointer[error]
}

func (s *stream) Write(data []byte) (int, error) {
	n, err := s.file.Write(data)
	if err != nil {
		s.failure.CompareAndSwap(nil, &err)
		if s.failed != nil {
			s.failed(err)
		}
	}
	return n, err
}

// err is the first failure.
func (s *stream) err() error {
	if failure := s.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}
