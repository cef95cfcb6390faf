package git

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// BlobIDs returns the ids under which this repository may hold a file's content.
func (r *Repo) BlobIDs(content []byte) []string { return blobIDs(content, r.idSize()) }

func (r *Repo) readIDSize() int {
	if strings.Contains(read(r.CommonDir+"/config"), "objectformat = sha256") {
		return sha256Size
	}
	return sha1Size
}

// blobIDs returns the id of content, and also its id with Unix line ends, which
// is how git stores it under core.autocrlf.
func blobIDs(content []byte, idSize int) (ids []string) {
	forms := [][]byte{content}
	if bytes.Contains(content, []byte("\r\n")) {
		forms = append(forms, bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n")))
	}
	for _, form := range forms {
		h := sha1.New()
		if idSize == sha256Size {
			h = sha256.New()
		}
		fmt.Fprintf(h, "blob %d\x00", len(form))
		h.Write(form)
		ids = append(ids, hex.EncodeToString(h.Sum(nil)))
	}
	return ids
}

// Lookup returns the id of each object that the git folder dir has under one of
// the names, which are ids or such as "HEAD:README.md". It reports false if git
// cannot tell, as when dir is no repository.
func Lookup(dir string, names []string, getenv func(string) string) (ids map[string]string, ok bool) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.Contains(name, "\n") })
	out, err := catFile(dir, "--batch-check=%(objectname)", names, getenv)
	ids = map[string]string{}
	for i, line := range strings.SplitN(string(out), "\n", len(names)) {
		if id := strings.TrimSuffix(line, "\n"); isID(id) {
			ids[names[i]] = id
		}
	}
	return ids, err == nil
}

// Blobs returns the content of objects that the repository has, by their ids.
func (r *Repo) Blobs(ids []string) map[string][]byte {
	out, _ := catFile(r.Dir, "--batch=%(objectname) %(objectsize)", ids, r.getenv)
	blobs := map[string][]byte{}
	for {
		header, rest, _ := bytes.Cut(out, []byte("\n"))
		id, digits, _ := strings.Cut(string(header), " ")
		size, err := strconv.Atoi(digits)
		if err != nil || size >= len(rest) {
			return blobs
		}
		blobs[id], out = rest[:size], rest[size+1:]
	}
}

func catFile(dir, batch string, names []string, getenv func(string) string) ([]byte, error) {
	if len(names) == 0 {
		return nil, nil
	}
	cmd := command("/", getenv, "--git-dir="+dir, "cat-file", batch, "--buffer")
	cmd.Stdin = strings.NewReader(strings.Join(names, "\n") + "\n")
	return cmd.Output()
}

// Reachable reports whether a ref of the git folder dir leads to a commit.
func Reachable(dir, commit string, getenv func(string) string) bool {
	if !isID(commit) {
		return false
	}
	out, err := command("/", getenv, "--git-dir="+dir, "rev-list", "-1", commit, "--not", "--all", "--").Output()
	return err == nil && len(out) == 0
}

// Stashed returns the names of the tracked files that a stash has changes to.
func Stashed(dir, stash string, getenv func(string) string) []string {
	return fields(ask("/", getenv, "--git-dir="+dir, "diff-tree", "-r", "-z", "--name-only", stash+"^", stash, "--"))
}

// NamedIDs returns the objects that an index, a ref, a ref's log or packed-refs
// names.
func NamedIDs(content []byte) (ids []string) {
	text := string(content)
	if strings.HasPrefix(text, "DIRC") {
		entries, _ := parseIndex(text)
		for _, e := range entries {
			if e.mode != modeSubmodule {
				ids = append(ids, hex.EncodeToString([]byte(e.id)))
			}
		}
		return ids
	}
	for line := range strings.Lines(text) {
		words := strings.Fields(line)
		for _, word := range words[:min(2, len(words))] {
			if isID(word) {
				ids = append(ids, word)
			}
		}
	}
	return ids
}

// isID reports whether word is an object's id. All zeros stand for none.
func isID(word string) bool {
	fits := len(word) == 2*sha1Size || len(word) == 2*sha256Size
	return fits && strings.Trim(word, "0123456789abcdef") == "" && strings.Trim(word, "0") != ""
}
