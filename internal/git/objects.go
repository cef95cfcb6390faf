package git

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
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

// Missing returns those of the ids that the git folder dir has no object for. It
// reports false if git cannot tell, as when dir is no repository.
func Missing(dir string, ids []string, getenv func(string) string) (missing map[string]bool, ok bool) {
	cmd := command("/", getenv, "--git-dir="+dir, "cat-file", "--batch-check=%(objectname)", "--buffer")
	cmd.Stdin = strings.NewReader(strings.Join(ids, "\n") + "\n")
	out, err := cmd.Output()
	missing = map[string]bool{}
	for line := range strings.Lines(string(out)) {
		if id, found := strings.CutSuffix(line, " missing\n"); found {
			missing[id] = true
		}
	}
	return missing, err == nil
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
