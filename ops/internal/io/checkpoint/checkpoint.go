// Package checkpoint keeps the checkpoints of graphs in a file.
package checkpoint

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"

	"orbpipe/ops/internal/io/output"
	"orbpipe/pipe"
)

// The file is a bbolt database. The name of its one bucket carries the format's version.
var bucketName = []byte("orbpipe-checkpoint 1")

// A value above this size gets a bucket to itself, since bbolt rewrites a value whenever its neighbour changes.
const largeValue = 128 << 10

var soleKey = []byte("value")

// storedKey shortens a key that is near bbolt's limit. It keeps the start, for Keys.
func storedKey(key string) []byte {
	const kept = 1024
	if len(key) <= kept+sha256.Size {
		return []byte(key)
	}
	hash := sha256.Sum256([]byte(key))
	return append([]byte(key[:kept]), hash[:]...)
}

// File is a pipe.Store on disk. The caller must hold a lock that keeps other runs out.
// A file that does not exist is empty, and is made by the first Apply that has changes.
type File struct {
	path string
	db   *bbolt.DB
}

// Open opens the file if there is one.
func Open(path string) (*File, error) {
	f := &File{path: path}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return f, nil
	}
	err := f.guard(func() (err error) {
		if f.db, err = open(path); err != nil {
			return err
		}
		return f.db.View(func(tx *bbolt.Tx) error {
			if tx.Bucket(bucketName) == nil {
				return errors.New("it is not a checkpoint that this orbpipe can read")
			}
			return nil
		})
	})
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func open(path string) (*bbolt.DB, error) {
	return bbolt.Open(path, 0o666, &bbolt.Options{Timeout: time.Second, FreelistType: bbolt.FreelistMapType})
}

// guard names the file in an error. bbolt panics on a damaged file, or faults in its memory map.
func (f *File) guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: %v", pipe.ErrDamaged, cause)
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", f.path, err)
		}
	}()
	return work()
}

// create makes the file under another name first, so that a crash or a full disk leaves no half of one.
func (f *File) create() error {
	temporary := f.path + ".tmp"
	if err := os.Remove(temporary); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	db, err := open(temporary)
	if err != nil {
		return err
	}
	err = db.Update(func(tx *bbolt.Tx) error {
		_, err := tx.CreateBucket(bucketName)
		return err
	})
	if err := errors.Join(err, db.Close()); err != nil {
		return err
	}
	if err := os.Rename(temporary, f.path); err != nil {
		return err
	}
	if err := output.SyncFolder(filepath.Dir(f.path)); err != nil {
		return err
	}
	f.db, err = open(f.path)
	return err
}

// Get implements pipe.Store. It must not run during the first Apply.
func (f *File) Get(key string) (value []byte, err error) {
	if f.db == nil {
		return nil, nil
	}
	err = f.guard(func() error {
		return f.db.View(func(tx *bbolt.Tx) error {
			bucket, name := tx.Bucket(bucketName), storedKey(key)
			if own := bucket.Bucket(name); own != nil {
				bucket, name = own, soleKey
			}
			value = bytes.Clone(bucket.Get(name))
			return nil
		})
	})
	return value, err
}

// Apply makes all the changes or none, and syncs them to disk.
func (f *File) Apply(changes []pipe.Change) error {
	if len(changes) == 0 {
		return nil
	}
	return f.guard(func() error {
		if f.db == nil {
			if err := f.create(); err != nil {
				return err
			}
		}
		return f.db.Update(func(tx *bbolt.Tx) error {
			for _, change := range changes {
				if err := apply(tx.Bucket(bucketName), storedKey(change.Key), change.Value); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func apply(bucket *bbolt.Bucket, key, value []byte) error {
	remove := bucket.Delete
	if bucket.Bucket(key) != nil {
		remove = bucket.DeleteBucket
	}
	if err := remove(key); err != nil || value == nil {
		return err
	}
	if len(value) <= largeValue {
		return bucket.Put(key, value)
	}
	own, err := bucket.CreateBucket(key)
	if err != nil {
		return err
	}
	return own.Put(soleKey, value)
}

// Keys lists those that start with a prefix.
func (f *File) Keys(prefix string) (keys []string, err error) {
	if f.db == nil {
		return nil, nil
	}
	err = f.guard(func() error {
		return f.db.View(func(tx *bbolt.Tx) error {
			cursor := tx.Bucket(bucketName).Cursor()
			first, _ := cursor.Seek([]byte(prefix))
			for key := first; key != nil && bytes.HasPrefix(key, []byte(prefix)); key, _ = cursor.Next() {
				keys = append(keys, string(key))
			}
			return nil
		})
	})
	return keys, err
}

// Close closes the file.
func (f *File) Close() error {
	if f.db == nil {
		return nil
	}
	return f.db.Close()
}
