package text

import (
	"bufio"
	"errors"
)

// ReadLine returns the next line, of which it keeps no more than limit bytes.
func ReadLine(in *bufio.Reader, limit int) (line []byte, err error) {
	for {
		part, err := in.ReadSlice('\n')
		line = append(line, part[:min(len(part), limit-len(line))]...)
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, err
		}
	}
}
