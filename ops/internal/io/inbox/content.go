package inbox

import (
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"orbpipe/ops/internal/io/output"
)

// version tells, without reading a file, that it has not changed.
type version struct {
	size     int64
	modified int64 // nanoseconds since 1970
	inode    int64 // 0 in a state of version 1
}

func versionOf(info fs.FileInfo) version {
	return version{info.Size(), info.ModTime().UnixNano(), int64(output.Inode(info))}
}

// like ignores the inode, which a copy does not keep.
func (v version) like(other version) bool {
	return v.size == other.size && v.modified == other.modified
}

// content identifies the first bytes of a file.
type content struct {
	length int64
	sum    int64 // CRC-32
}

// contentOf reads up to length bytes of a file.
func contentOf(path string, length int64) (content, error) {
	file, err := os.Open(path)
	if err != nil {
		return content{}, err
	}
	defer func() { _ = file.Close() }() // it was only read
	sum := crc32.NewIEEE()
	length, err = io.Copy(sum, io.LimitReader(file, length))
	return content{length, int64(sum.Sum32())}, err
}

// starts tells whether a file starts with the content.
func (c content) starts(path string) (bool, error) {
	start, err := contentOf(path, c.length)
	return err == nil && start == c, err
}

func isGone(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// changeTime gives when a file was last written or renamed. Unlike its modification time, a sender cannot set that.
func changeTime(path string) time.Time {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return time.Time{}
	}
	return time.Unix(stat.Ctim.Unix())
}
