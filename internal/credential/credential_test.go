package credential

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestIsDotenv(t *testing.T) {
	for _, name := range []string{
		".env", "prod.env", ".env.local", ".env~", ".env.local~", "#.env#", ".env-old", ".env_backup", ".env copy",
		".env2", ".env.bak", "..env.swp", ".dev.vars", ".dev.vars.staging",
	} {
		if !IsDotenv(name) {
			t.Errorf("%s is not taken for a dotenv file", name)
		}
	}
	for _, name := range []string{
		"", "env", ".envrc", ".env.example", "a.env.example", ".env.example~", ".env-example", ".env_sample",
		".dev.vars.example", ".environment", "env.d.ts", "a.env-b.js",
	} {
		if IsDotenv(name) {
			t.Errorf("%s is taken for a dotenv file", name)
		}
	}
}

func TestParseDotenv(t *testing.T) {
	for text, want := range map[string][]Variable{
		"A=1\r\nexport B = \"x y\"\rC: 'p#q'": {{"A", "1", false}, {"B", "x y", false}, {"C", "p#q", false}},
		"A=\"one\ntwo\"\nB=a$b#c # why":       {{"A", "one\ntwo", false}, {"B", "a$b#c", false}, {"", "why", true}},
		"A=\"open\nB=1\nC=\"2\"":              {{"A", "open", false}, {"B", "1", false}, {"C", "2", false}},
		"a bad line\n#A=old\nB= # none":       {{"", "a bad line", false}, {"A", "old", true}, {"B", "", false}},
		`A="a\"b"`:                            {{"A", `a\"b`, false}},
		"# https://a.test/":                   {{"", "https://a.test/", true}},
	} {
		if got := ParseDotenv(text); !slices.Equal(got, want) {
			t.Errorf("%q: got %v, want %v", text, got, want)
		}
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestDotenvKeysShowNoValue(t *testing.T) {
	path := t.TempDir() + "/.env"
	for _, text := range []string{
		"\ufeffA=1\nKEY=-----BEGIN KEY-----\nq8Zt3LmW0xRv==\n#OLD=2\nA=3",
		"\xff\xfeA\x00=\x001\x00\n\x00K\x00E\x00Y\x00=\x00",
	} {
		write(t, path, text)
		if got := DotenvKeys(path); !slices.Equal(got, []string{"A", "KEY"}) {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestFind(t *testing.T) {
	env := map[string]string{"HOME": "/h", "XDG_CONFIG_HOME": "/x", "KUBECONFIG": "/k/a:/k/b", "NETRC": "/dev/null"}
	list := In("/h", func(name string) string { return env[name] })
	for path, owner := range map[string]string{
		"/h/.ssh/id_ed25519": "ssh", "/h/.ssh/keys/shop": "ssh", "/h/.aws": "aws", "/h/.aws/sso/cache/a.json": "aws",
		"/h/.npmrc": "pnpm", "/x/gh/hosts.yml": "gh", "/h/.config/gh/hosts.yml": "gh", "/k/b": "kubectl",
		"/h/.claude/.credentials.json": "claude",

		"/h/.ssh": "", "/h/.ssh/config": "", "/h/.ssh/id_ed25519.pub": "", "/h/.ssh/known_hosts": "", "/h": "",
		"/h/.ssh/config.d/shop": "", "/h/.awsome": "", "/h/shop/.npmrc": "", "/dev/null": "", "/": "",
	} {
		c := list.Find(path)
		if (c == nil) != (owner == "") {
			t.Errorf("%s: got %v", path, c)
		} else if c != nil && (!c.OwnedBy(owner) || c.OwnedBy("cat")) {
			t.Errorf("%s: the owners are %v", path, c.Owners)
		}
	}
}

func TestPresent(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{".ssh/id", ".ssh/id.pub", ".ssh/config", ".ssh/old/key", ".aws/config", ".profile"} {
		write(t, home+"/"+name, "")
	}
	var got []string
	for _, c := range In(home, func(string) string { return "" }).Present() {
		got = append(got, strings.TrimPrefix(c.Path, home+"/"))
	}
	if want := []string{".aws", ".ssh/id", ".ssh/old/key"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestHostsWithPassword(t *testing.T) {
	path := t.TempDir() + "/.env"
	write(t, path, `H=db.test
A=postgres://shop:p/w#d@Prod.test:5432/shop
B="mysql://u:${P}@${H}:3306/x"
# C=mongodb://u:p@w@a.test:1,[2001:db8::1]:2/x
D=https://docs.test:8443/@scope https://key@sentry.test/1
E=redis://:pw@cache.test
`)
	want := []string{"2001:db8::1", "a.test", "cache.test", "db.test", "prod.test"}
	if got := HostsWithPassword([]string{path}); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWithoutModelKeys(t *testing.T) {
	path := t.TempDir() + "/.env"
	write(t, path, "GROQ_API_KEY=\nAI=${MISTRAL_API_KEY}\n# OPENAI_API_KEY=\n")
	environ := []string{"ANTHROPIC_API_KEY=a", "GROQ_API_KEY=b", "MISTRAL_API_KEY=c", "PATH=d", "OPENAI_API_KEY=e"}
	for host, want := range map[string][]string{"run": environ[1:4], "claude": environ[1:]} {
		got := Agent{Host: host, Getenv: func(string) string { return "/none" }}.WithoutModelKeys(environ, []string{path})
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", host, got, want)
		}
	}
}

func TestModelKeysUnderOtherNames(t *testing.T) {
	const key = "mk-Vp9Sd2Lq7Ht4Zx1Nc6Bw"
	dir := t.TempDir()
	write(t, dir+"/opencode/auth.json", `{"glm": {"key": "`+key+`", "url": "https://llm.example.test"}}`)
	write(t, dir+"/opencode.json", `{"provider": {"a": {"options": {"apiKey": "{env:OURS}", "baseURL": "{env:BASE}"}}}}`)
	agent := Agent{Settings: []string{dir + "/opencode.json"}, Getenv: func(string) string { return dir }}
	environ := []string{"GLM_KEY=" + key, "OURS=a", "LLM_API_KEY=b", "BASE=https://llm.example.test", "MAIL_KEY=c"}
	if got := agent.WithoutModelKeys(environ, nil); !slices.Equal(got, environ[3:]) {
		t.Errorf("got %q", got)
	}
}

// FuzzParseDotenv checks that no text before a line hides its value, and that
// nothing is made up.
func FuzzParseDotenv(f *testing.F) {
	for _, seed := range []string{"export A = 'b' # c\r\n", "A=\"open\nB=${A:-x}", "# A: b://c:d@e/f\n\ufeffG=`h\\`"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, before string) {
		const key = "Vp9Sd2Lq7Ht4Zx1Nc6Bw"
		text := before + "\nA_TOKEN=" + key + "\n"
		variables := ParseDotenv(text)
		if !slices.Contains(variables, Variable{Name: "A_TOKEN", Value: key}) {
			t.Errorf("the key is not in %+v", variables)
		}
		expand := Expander(variables)
		for _, v := range variables {
			if first, _, _ := strings.Cut(v.Value, "\n"); !strings.Contains(text, first) || !strings.Contains(text, v.Name) {
				t.Errorf("%+v is not in the text", v)
			}
			for login := range Logins(expand(v.Value)) {
				withoutPort(login.Hosts)
			}
		}
	})
}
