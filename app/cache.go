package app

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"gopkg.in/yaml.v3"

	"github.com/ci-analyser/ci-analyser/analyser/read/scan"
)

// cacheDir returns a folder in the user's cache, or "" if there is no such place.
func cacheDir(name string) string {
	base, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(base, "ci-analyser", name)
}

// buildCache returns the cache of builds, or nil if there can be none. The workflows
// in deploy/actions save the folder "builds", so private builds have another.
func (a *App) buildCache() *scan.Cache {
	program, err := executableID()
	if err != nil {
		return nil
	}
	knowledge, err := yaml.Marshal(a.Config.Knowledge)
	if err != nil {
		return nil
	}
	cache := &scan.Cache{
		Dir:         cacheDir("builds"),
		PrivateDir:  cacheDir("private-builds"),
		DownloadDir: cacheDir("downloads"),
		Salt:        fmt.Sprintln(program, os.Getenv("STORAGE_EMULATOR_HOST"), string(knowledge)),
	}
	a.onClose(func() { cache.Trim(scan.MaxCache) })
	return cache
}

// executableID returns a text that changes with the program's code, and not when the same
// source is built again. A version would not do, since all builds from source share one.
func executableID() (string, error) {
	// The linker puts the build ID, a hash of the whole program, near the start of the file.
	const start = 64 << 10
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.CopyN(hash, file, start)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}
