package inbox

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// isOpenForWriting tells whether some process is known to be writing a file. The kernel refuses a read lease on such a
// file, but answers only its owner, or a process with CAP_LEASE. A writer that comes during the lease causes a SIGIO,
// which Go ignores.
func isOpenForWriting(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }() // this ends the lease
	var system unix.Statfs_t
	if unix.Fstatfs(int(file.Fd()), &system) != nil {
		return false
	}
	switch uint32(system.Type) {
	case unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return false // these refuse a lease whenever their server has not delegated the file
	}
	_, err = unix.FcntlInt(file.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	return errors.Is(err, unix.EAGAIN)
}
