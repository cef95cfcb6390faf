package secret

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// inPieces returns what a stream makes of a text that is cut at random places.
func inPieces(set *Set, text string, random *rand.Rand, flushes bool) string {
	var out strings.Builder
	stream := NewStream(&out, func() *Set { return set })
	buffer := make([]byte, 1<<random.IntN(9))
	for text != "" {
		n := copy(buffer[:1+random.IntN(len(buffer))], text)
		_, _ = stream.Write(buffer[:n])
		clear(buffer) // the stream may not keep it
		if text = text[n:]; flushes {
			_ = stream.Flush()
		}
	}
	_ = stream.Flush()
	return out.String()
}

func TestCutsDoNotMatter(t *testing.T) {
	set := setOf(".env", typical)
	harmless := []string{
		"\n", " ", "word", "\x1b[31m", "\x1b[0m", "\x1b", "\x1b[2J", "\x00\xff", "ä", "pay_51;", jwtStart + " ", "hunter ",
		"password: ", "my-developm ", "\r\n",
	}
	all := append([]string{key, salt, password, key[3:20], "hunter2", key[:9] + "\x1b[1m" + key[9:]}, harmless...)
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		compose := func(parts []string) (text string) {
			for range random.IntN(40) {
				text += parts[random.IntN(len(parts))]
			}
			return text
		}
		if text := compose(harmless); inPieces(set, text, random, seed%2 == 0) != text {
			t.Fatalf("seed %d: %q was changed", seed, text)
		}
		text := compose(all)
		if got, want := inPieces(set, text, random, false), masked(set, text); got != want {
			t.Fatalf("seed %d: %q\n got %q\nwant %q", seed, text, got, want)
		}
		// Pauses at the worst moments give away no more than a value's beginning.
		got := inPieces(set, text, random, true)
		if shows(got, key) || shows(got, salt) || shows(got, password) {
			t.Fatalf("seed %d: %q gave %q", seed, text, got)
		}
	}
}

func TestLinesAndPromptsAreNotHeld(t *testing.T) {
	set := setOf(".env", typical)
	for _, text := range []string{"pay_51\n", "Continue? ", key + "\n"} {
		stream := NewStream(io.Discard, func() *Set { return set })
		if _, _ = stream.Write([]byte(text)); stream.Held() > 1 {
			t.Errorf("%d bytes of %q are held", stream.Held(), text)
		}
	}
}

func FuzzStream(f *testing.F) {
	f.Add(".env", typical, typical, uint64(1))
	f.Add("config.php", `define('A_KEY', "x\"y"); <password>a</password>`, "\x1b[1mA_KEY=x", uint64(2))
	f.Fuzz(func(t *testing.T, name, file, text string, seed uint64) {
		c := &chooser{place: name}
		c.file(file)
		c.setting("PAYMENT_KEY", key)
		set := NewSet(c.values)
		text += "\n" + key + "\n"
		whole, names := set.Mask(text)
		if got := inPieces(set, text, rand.New(rand.NewPCG(seed, 0)), false); got != whole {
			t.Errorf("in pieces %q, whole %q", got, whole)
		}
		if len(names) == 0 || strings.Contains(whole, key) {
			t.Errorf("the key is in %q", whole)
		}
	})
}

// source returns 30 MB of Go's own source.
func source(t testing.TB) []byte {
	const size = 30 << 20
	var all []byte
	root, _ := exec.Command("go", "env", "GOROOT").Output()
	_ = filepath.WalkDir(strings.TrimSpace(string(root))+"/src/", func(path string, _ fs.DirEntry, _ error) error {
		if len(all) >= size {
			return filepath.SkipAll
		}
		if strings.HasSuffix(path, ".go") {
			data, _ := os.ReadFile(path)
			all = append(all, data...)
		}
		return nil
	})
	if len(all) < size {
		t.Skip("Go's source is missing")
	}
	return all
}

func TestFalseMasks(t *testing.T) {
	h := newHome(t, map[string]string{"shop/.env": typical, ".ssh/config": ""})
	for _, kind := range []string{"rsa", "ed25519", "ecdsa"} { // whose padding and headers are in much other text
		if err := exec.Command("ssh-keygen", "-q", "-N", "", "-t", kind, "-f", h.dir+"/.ssh/"+kind).Run(); err != nil {
			t.Log("without an SSH key:", err)
		}
	}
	got := masked(NewFinder(h.sources()).Set(), string(source(t)))
	if masks := Masks(got); len(masks) > 1 {
		t.Errorf("%d false masks: %q", len(masks), masks[:min(len(masks), 20)])
	}
}

func BenchmarkStream(b *testing.B) {
	set, text := setOf(".env", typical), source(b)
	coloured := bytes.ReplaceAll(text, []byte("err"), []byte("\x1b[31merr\x1b[0m"))
	for name, text := range map[string][]byte{"plain": text, "coloured": coloured} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				stream := NewStream(io.Discard, func() *Set { return set })
				_, _ = io.CopyBuffer(stream, io.LimitReader(bytes.NewReader(text), 1<<30), make([]byte, 64<<10))
			}
		})
	}
}

// BenchmarkStart measures what masking adds before a command's first output.
func BenchmarkStart(b *testing.B) {
	h := newHome(b, map[string]string{
		"shop/.env": typical, "shop/src/a.js": "", "shop/package.json": "", ".npmrc": "//r/:_authToken=" + key + "1",
		".ssh/id": "-----BEGIN KEY-----\n" + strings.Repeat(salt+salt+"\n", 6) + "-----END KEY-----\n",
	})
	sources := h.sources()
	sources.Environ, sources.Reported = os.Environ(), true
	for _, files := range []int{0, 1000, 50_000} {
		for i := range files {
			h.write(fmt.Sprintf("shop/src/area%d/part%d/someComponent%d.ts", i/1000, i/10, i), "")
		}
		b.Run(fmt.Sprint(files, " files"), func(b *testing.B) {
			for b.Loop() {
				f := NewFinder(sources)
				f.Prepare()
				f.Set()
			}
		})
	}
}
