package secret

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/leitplanke/planke/internal/credential"
	"github.com/leitplanke/planke/internal/place"
)

// All secrets in these tests are made up.
const (
	password = "Tq7/vLx+92mKd=Rw4z"
	key      = "pay_51HxR8mQe4Zt7YwN3bKc9VdLs"
	salt     = "6f1c9b7e42d8a05f3e7c1b9d84a2f6e0"
	jwtStart = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.eyJpc3MiOiJzdXBhYmFzZSIsInJvbGUiOi"
)

// typical is a dotenv file as a web project has it.
const typical = `APP_NAME=Bakery
APP_ENV=development
APP_KEY=base64:q8Zt3LmW0xRv7KpD2nYc5HsB9fJg4TeA1uXo6iNwEyM=
APP_URL=http://localhost:8000
PORT=3000
DEBUG=true
DB_HOST=127.0.0.1
DB_USERNAME=bakery
DB_PASSWORD="` + password + `"
DATABASE_URL=postgres://shop:Jh5nWc8eYb3uGs6pXa@db.example.test:5432/shop?sslmode=require
TEST_DATABASE_URL=postgres://postgres:postgres@localhost/test
REDIS_PASSWORD=null
MAIL_PASSWORD=hunter2
PAYMENT_KEY=` + key + `
SESSION_SALT=` + salt + `
SESSION_SECRET=my-development-secret-for-authentication
TOKEN_TTL=3600
CACHE_KEY=products
GOOGLE_APPLICATION_CREDENTIALS=./keys/service-account.json
SLACK_WEBHOOK=https://hooks.example.test/services/T0001/B0002/x7Gq2LpZ9vKd4RtW8mYc3NbH
SERVICE_ROLE=` + jwtStart + `JzZXJ2aWNlIn0.Zk4Wq9Xc2Vb7Nm1Lp5Ht8Rd3Gs6Jy0FaEuIoTwQxCvB
NEXT_PUBLIC_ANON_KEY=` + jwtStart + `Jhbm9uIn0.Pq3Lm8Zx1Cv6Bn9Kj4Hg7Fd2Sa5Wr0TyUiOeMnXbVcZ
VITE_MAPS_KEY=Ab3Cd5Ef7Gh9Ij1Kl3Mn5Op7
PUBLIC_URL=https://shop.example.test
SPACE_ID=9f8e7d6c5b4a39281706f5e4d3c2b1a0
`

// setOf returns the set for one file.
func setOf(name, text string) *Set {
	c := &chooser{place: "/shop/" + name}
	c.file(text)
	return NewSet(c.values)
}

func masked(s *Set, text string) string {
	text, _ = s.Mask(text)
	return text
}

func TestTypicalFile(t *testing.T) {
	want := map[string]string{
		"APP_KEY": "", "DB_PASSWORD": `"%s"`, "MAIL_PASSWORD": "", "PAYMENT_KEY": "", "SESSION_SALT": "",
		"SESSION_SECRET": "", "SERVICE_ROLE": "",
		"DATABASE_URL":  "postgres://shop:%s@db.example.test:5432/shop?sslmode=require",
		"SLACK_WEBHOOK": "https://hooks.example.test/services/T0001/B0002/%s",
	}
	set := setOf(".env", typical)
	for line := range strings.Lines(typical) {
		name, _, _ := strings.Cut(line, "=")
		expected := line
		if form, ok := want[name]; ok && form == "" {
			expected = name + "=[planke:" + name + "]\n"
		} else if ok {
			expected = name + "=" + fmt.Sprintf(form, "[planke:"+name+"]") + "\n"
		}
		if got := masked(set, line); got != expected {
			t.Errorf("got  %swant %s", got, expected)
		}
	}
}

// shows reports whether a text holds 12 bytes in a row of what was printed.
func shows(text, printed string) bool {
	for i := 0; i+12 <= len(printed); i++ {
		if strings.Contains(text, printed[i:i+12]) {
			return true
		}
	}
	return false
}

func TestWaysToPrintASecret(t *testing.T) {
	set := setOf(".env", typical)
	encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	for _, secret := range []string{password, key, salt} {
		for _, printed := range []string{
			secret, secret[:12], secret[5:], strings.ToUpper(secret), strings.ToLower(secret), url.QueryEscape(secret),
			encode(secret), encode("a:" + secret), encode("shop:" + secret + "\n"), encode(":" + secret),
			base64.URLEncoding.EncodeToString([]byte(secret)), hex.EncodeToString([]byte(secret)),
			fmt.Sprintf("% x", secret), strings.ReplaceAll(secret, "/", `\/`),
		} {
			if got := masked(set, "got '"+printed+"'\n"); shows(got, printed) || !strings.Contains(got, "[planke:") {
				t.Errorf("%s gave %s", printed, got)
			}
		}
	}
}

func TestMask(t *testing.T) {
	set := setOf(".env", typical)
	for text, want := range map[string]string{
		"pay_\x1b[01;31m\x1b[K51H\x1b[m\x1b[KxR8mQe4Zt7YwN3bKc9VdLs.": "[planke:PAYMENT_KEY]\x1b[01;31m\x1b[K\x1b[m\x1b[K.",
		"\x1b[32m" + key + "\x1b[0m":                                  "\x1b[32m[planke:PAYMENT_KEY]\x1b[0m",
		key + salt:                                                    "[planke:PAYMENT_KEY][planke:SESSION_SALT]",
		"expected 'Jh5nWc8e…' to be":                                  "expected '[planke:DATABASE_URL]…' to be",

		// A short value is masked beside its name.
		"MAIL_PASSWORD: 'hunter2',":                      "MAIL_PASSWORD: '[planke:MAIL_PASSWORD]',",
		`{"password":"hunter2"}`:                         `{"password":"[planke:MAIL_PASSWORD]"}`,
		"[\"MAIL_PASSWORD\"]=>\n  string(7) \"hunter2\"": "[\"MAIL_PASSWORD\"]=>\n  string(7) \"[planke:MAIL_PASSWORD]\"",
		"smtp://me:hunter2@mail":                         "smtp://me:[planke:MAIL_PASSWORD]@mail",

		"a hunter2 here, password: hunter22":                 "",
		"the development server needs authentication":        "",
		"password: postgres, port 3000, null":                "",
		jwtStart + "JvdGhlciJ9.signature":                    "",
		"\x1b[2J\x1b[1;1H\x1b]0;title\a\x1b\xff\x00 \x1b[31": "",
	} {
		if want == "" {
			want = text
		}
		if got := masked(set, text); got != want {
			t.Errorf("%q\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestFiles(t *testing.T) {
	const s = "Ox2Gk7Pd4Uy9Fm1Cz6Wt"
	login := base64.StdEncoding.EncodeToString([]byte("me:" + s))
	for _, test := range [][3]string{ // the file's name, its text, and the mask's name
		{".env", "export A_TOKEN = '" + s + "' # why", "A_TOKEN"},
		{".env", "# OLD_SECRET=" + s, "OLD_SECRET"},
		{".env", "# the old one was " + s, ".env"},
		{".env", "BAD=\"open\nB_SECRET=" + s + "\nC=\"x\"", "B_SECRET"},
		{".env", "KEY=" + base64.StdEncoding.EncodeToString([]byte("-----BEGIN KEY-----\n"+s)), "KEY"},
		{".env", "WHATEVER=" + s, "WHATEVER"},
		{".env", "KEY=\"-----BEGIN PRIVATE KEY-----\n" + s + "\n-----END PRIVATE KEY-----\"", "KEY"},
		{".env", `KEY="-----BEGIN PRIVATE KEY-----\n` + s + `\n-----END PRIVATE KEY-----\n"`, "KEY"},
		{".env", "KEY=-----BEGIN PRIVATE KEY-----\n" + s + "\n-----END PRIVATE KEY-----", ".env"},
		{".env", `ACCOUNT={"type":"service_account","private_key":"` + s + `"}`, "ACCOUNT"},
		{".env", "DB=Server=db;User Id=sa;Password=" + s + ";Encrypt=true", "DB"},
		{".env", "DB=jdbc:postgresql://db/shop?user=me&password=" + s, "DB"},
		{".env", "SENTRY_DSN=https://" + s + "@sentry.example.test/1", "SENTRY_DSN"},
		{".env", "VITE_ADMIN_PASSWORD=" + s, "VITE_ADMIN_PASSWORD"},
		{".env.sample", "TOKEN=" + s, "TOKEN"},
		{".envrc", "use nix\nexport TOKEN=" + s, "TOKEN"},
		{"wp-config.php", "<?php define( 'DB_PASSWORD', '" + s + "' );", "DB_PASSWORD"},
		{"settings.local.php", "$databases['default']['password'] = '" + s + "';", "password"},
		{"config.php", "return ['user' => 'me', 'password' => \"" + s + "\"];", "password"},
		{"auth.json", `{"github-oauth":{"github.com":"` + s + `"},"n":null}`, "github.com"},
		{"config.json", `{"auths":{"r":{"auth":"` + login + `"}}}`, "auth"},
		{"database.yml", "production:\n  password: " + s + " # why", "password"},
		{"settings.xml", "<server><password>" + s + "</password></server>", "password"},
		{"local_settings.py", "SECRET_KEY = '" + s + "'", "SECRET_KEY"},
		{"master.key", s + "\n", "master.key"},
		{".npmrc", "//registry.example.test/:_authToken=" + s, "_authToken"},
		{".netrc", "machine a login me password " + s + " account b", "password"},
		{".pgpass", "db:5432:*:me:" + s, "PGPASSWORD"},
		{".git-credentials", "https://me:" + s + "@git.example.test", ".git-credentials"},
		{"id_ed25519", "-----BEGIN OPENSSH PRIVATE KEY-----\n" + s + "\n-----END OPENSSH PRIVATE KEY-----\n", "id_ed25519"},
		{".env", "A=1 # was " + s, ".env"},
		{"local.xml", "<password><![CDATA[" + s + "]]></password>", "password"},
		{"db.php", "$pdo = new PDO('mysql:host=db', 'shop', '" + s + "');", "db.php"},
		{"db.php", "return ['password' => getenv('X') ?: 'a#" + s + "'];", "password"},
		{"wp-config.php", "define(\n  'DB_PASSWORD',\n  'a#" + s + "'\n);", "DB_PASSWORD"},
		{".htaccess", "SetEnv DB_PASSWORD " + s, "DB_PASSWORD"},
		{".mysql_history", "create user me identified by '" + s + "';", ".mysql_history"},
		{".bash_history", "ls\nexport API_TOKEN=" + s + "\n", "API_TOKEN"},
	} {
		if got := masked(setOf(test[0], test[1]), "is "+s); got != "is [planke:"+test[2]+"]" {
			t.Errorf("%s with %q gave %q", test[0], test[1], got)
		}
	}
}

func TestFilesWithoutSecrets(t *testing.T) {
	for _, test := range [][2]string{
		{".env", "API_KEY=your-api-key-here\nSECRET=changeme\nTOKEN=${OTHER_TOKEN}\nPASSWORD=<your password>"},
		{".env", "TOKEN_URL=https://login.example.test/oauth/token\nJWT_PRIVATE_KEY=%kernel.project_dir%/jwt/private.pem"},
		{".env", "MAX_TOKENS=4096\nTOKEN_DAYS=30\nAUTH=basic\nSORT_KEY=created_at\nCDN=d3x7k2m9q4v8z1w5.cloudfront.net"},
		{".env", "GIT_SHA=3f786850e387550fdab836ed7e6dc881de23001b\n# Get your token from the dashboard"},
		{".env.test", "JWT_SECRET=test-secret\nAPI_KEY=fake_api_key"},
		{"auth.php", "return ['password' => 'The password is incorrect.', 'token' => 'identifier'];"},
		{".env", "TOKEN_ISSUER=application\nSECRET_MANAGER=environment\nUSE_SECRETS=disabled\nSTRIPE_KEY=pk_test_" + salt},
		{"php.ini", "; password: credentials for the server"},
		{".env.dist", "DB_PASSWORD=somepassword"},
		{"app.env.ts", "export default {\n  apiKey: process.env.API_KEY,\n}"},
		{"wp-config.php", "define('AUTH_KEY', 'put your unique phrase here');\n$hidden = ['password', 'remember_token'];"},
		{".bash_history", "git checkout 3f786850e387550fdab836ed7e6dc881de23001b\ngrep --key=value password: nothing"},
	} {
		if got := masked(setOf(test[0], test[1]), test[1]); got != test[1] {
			t.Errorf("%s gave\n%s", test[0], got)
		}
	}
}

func TestPublicKeyStaysReadable(t *testing.T) {
	h := newHome(t, nil)
	for _, kind := range []string{"rsa", "ed25519", "ecdsa"} {
		h.write(".ssh/config", "")
		path := h.dir + "/.ssh/" + kind
		if err := exec.Command("ssh-keygen", "-q", "-N", "", "-t", kind, "-f", path).Run(); err != nil {
			t.Skip("ssh-keygen:", err)
		}
		set := NewFinder(h.sources()).Set()
		if public := credential.ReadText(path + ".pub"); masked(set, public) != public {
			t.Error(masked(set, public))
		}
		lines := strings.Split(credential.ReadText(path), "\n")
		if last := lines[len(lines)-3]; shows(masked(set, last), last) {
			t.Error(kind, masked(set, last))
		}
	}
}

func TestOddLinesHideNoValue(t *testing.T) {
	for _, odd := range []string{"A=\"x\n", "A=${B}${B}\n", "A=x://a/?b=", "\x00\xff", "A={\""} {
		text := strings.Repeat(odd, 20_000) + "\nPAYMENT_KEY=" + key
		if got := masked(setOf(".env", text), key); got != "[planke:PAYMENT_KEY]" {
			t.Errorf("after %q: %s", odd, got)
		}
	}
}

func TestMasks(t *testing.T) {
	got := Masks("a [planke:A_B] [planke:NAME] [planke:] [planke:not one] [planke:.npmrc] [planke:open")
	if want := []string{"[planke:A_B]", "[planke:.npmrc]"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// A home is a home folder with a project named shop.
type home struct {
	testing.TB
	dir string
}

func newHome(t testing.TB, files map[string]string) home {
	h := home{t, place.Resolve(t.TempDir())}
	h.write("shop/.git/HEAD", "")
	for name, text := range files {
		h.write(name, text)
	}
	return h
}

func (h home) write(name, text string) {
	path := filepath.Join(h.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		h.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		h.Fatal(err)
	}
}

func (h home) sources() Sources {
	getenv := func(name string) string { return map[string]string{"HOME": h.dir}[name] }
	return Sources{Place: place.Find(h.dir+"/shop", getenv), Getenv: getenv}
}

func names(f *Finder) string {
	var names []string
	for _, v := range f.Values() {
		names = append(names, v.Name)
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestFinder(t *testing.T) {
	h := newHome(t, map[string]string{
		"shop/.gitignore":                "wp-config.php\nnode_modules\ncore\ndist\nmail.yml\n",
		"shop/.env":                      "TOP_SECRET=" + key,
		"shop/apps/build/a/.env.local":   "DEEP_SECRET=" + salt,
		"shop/wp-config.php":             "define('IGNORED_SECRET', '" + password + "');",
		"shop/config.php":                "define('PUBLISHED_SECRET', 'Ab3Cd5Ef7Gh9');",
		"shop/config/mail.yml":           "MAIL_SECRET: Kd93Lw7Qz1Xv",
		"shop/core/class-settings.php":   "define('CORE_SECRET', 'Ab3Cd5Ef7Gh9');",
		"shop/dist/config.json":          `{"BUILT_SECRET": "Ab3Cd5Ef7Gh9"}`,
		"shop/node_modules/a/.env":       "THEIR_SECRET=Ab3Cd5Ef7Gh9",
		"shop/.git/config":               "url = https://me:Zr4Kd8Vm2Xq6@git.example.test/shop",
		".aws/credentials":               "aws_secret_access_key = wD4rXu7tNf2Em9Ik3Mq8",
		"clients/other/site/deep/.env":   "OTHER_SECRET=Ox2Gk7Pd4Uy9Fm1Cz6Wt",
		".bash_history":                  "OLD_TOKEN=Vp9Sd2Lq7Ht4Zx1Nc6Bw make",
		".ssh/id.pub":                    "ssh-ed25519 Ub6Ye1Qs8Dk3Wm5Tz9Xc2Vn7",
		".config/google-chrome/Settings": "token=Ub6Ye1Qs8Dk3Wm5Tz9Xc2Vn7",
	})
	sources := h.sources()
	sources.Environ = []string{"CI_TOKEN=ci0Kz5Wq8Mb3Xt6Dn1Hv9Sr4", "PWD=/no/such", "SSH_AUTH_SOCK=/tmp/Xk2Lq9/agent"}
	const always = "CI_TOKEN DEEP_SECRET IGNORED_SECRET MAIL_SECRET%s TOP_SECRET aws_secret_access_key config url"
	if got, want := names(NewFinder(sources)), fmt.Sprintf(always, ""); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	sources.Exposed = true
	if got, want := names(NewFinder(sources)), fmt.Sprintf(always, " OLD_TOKEN OTHER_SECRET"); got != want {
		t.Errorf("exposed: got %s\nwant %s", got, want)
	}
}

func TestFinderKeepsUp(t *testing.T) {
	h := newHome(t, map[string]string{"shop/.env": "A_SECRET=" + key})
	f := NewFinder(h.sources())
	f.Set()
	f.Notice(h.dir + "/elsewhere/.env")
	f.Set()
	h.write("shop/.env", "B_SECRET="+salt)
	h.write("shop/new/folder/.env", "C_SECRET="+password)
	h.write("elsewhere/.env", "D_SECRET=Ox2Gk7Pd4Uy9Fm1Cz6Wt")
	got := masked(f.Set(), key+" "+salt+" "+password+" Ox2Gk7Pd4Uy9Fm1Cz6Wt")
	if got != "[planke:A_SECRET] [planke:B_SECRET] [planke:C_SECRET] [planke:D_SECRET]" {
		t.Error(got)
	}
}

func TestLargeProject(t *testing.T) {
	const pkg = "shop/packages/all/api/"
	h := newHome(t, map[string]string{pkg + "package.json": "", "shop/a/b/c/.env": "A_SECRET=" + key})
	for i := range quickLimit {
		h.write(fmt.Sprintf("shop/packages/%d.md", i), "")
	}
	expect := func(when string, sources Sources, want string) {
		t.Helper()
		if got := names(NewFinder(sources)); got != want {
			t.Errorf("%s: got %q, want %q", when, got, want)
		}
	}
	expect("at first", h.sources(), "A_SECRET")
	h.write(pkg+".env", "B_SECRET="+salt)
	expect("with a new file in a package", h.sources(), "A_SECRET B_SECRET")

	f := NewFinder(h.sources())
	f.Prepare()
	f.Notice(h.dir + "/shop/d/e/f/.env")
	h.write("shop/d/e/f/.env", "C_SECRET="+password)
	if err := f.KeepFormer(); err != nil {
		t.Fatal(err)
	}
	expect("after a command wrote one", h.sources(), "A_SECRET B_SECRET C_SECRET")

	exposed := h.sources()
	exposed.Exposed = true
	NewFinder(exposed).Set()
	h.write("shop/g/h/i/.env", "D_SECRET=Ox2Gk7Pd4Uy9Fm1Cz6Wt")
	expect("after a command that nobody saw", h.sources(), "A_SECRET B_SECRET C_SECRET D_SECRET")
}

func TestFormerValues(t *testing.T) {
	h := newHome(t, map[string]string{"shop/.env": "A_SECRET=" + key + "\nB_SECRET=" + salt})
	f := NewFinder(h.sources())
	f.Prepare()
	if err := f.KeepFormer(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(f.formerPath()); err == nil {
		t.Error("values are stored that are still in their file")
	}
	h.write("shop/.env", "B_SECRET="+salt)
	if err := f.KeepFormer(); err != nil {
		t.Fatal(err)
	}
	if got := masked(NewFinder(h.sources()).Set(), key); got != "[planke:A_SECRET]" {
		t.Error(got)
	}
}

func TestLearn(t *testing.T) {
	f := NewFinder(newHome(t, map[string]string{"shop/.env": "DB_PASSWORD=" + password}).sources())
	const harmless = "+API_KEY=your-key-here\n+COMMIT=" + salt + "\n MAX_TOKENS=4096\n+SOME_SECRET=os.environ\n"
	const diff = "-DB_PASSWORD=oldplainwords\n\x1b[31m-export GONE_TOKEN='" + key + "'\x1b[m\n"
	f.Learn([]byte(diff + harmless))
	const want = "-DB_PASSWORD=[planke:DB_PASSWORD]\n\x1b[31m-export GONE_TOKEN='[planke:GONE_TOKEN]'\x1b[m\n"
	if got := masked(f.Set(), diff+harmless); got != want+harmless {
		t.Error(got)
	}
}

func TestDotenvAsPeopleSaveIt(t *testing.T) {
	inUTF16 := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(typical)) {
		inUTF16 = append(inUTF16, byte(unit), byte(unit>>8))
	}
	want := masked(setOf(".env", typical), typical)
	for name, text := range map[string]string{
		"export":   "export " + strings.ReplaceAll(typical, "\n", "\nexport "),
		"CRLF":     strings.ReplaceAll(typical, "\n", "\r\n"),
		"CR":       strings.ReplaceAll(typical, "\n", "\r"),
		"BOM":      "\ufeff" + strings.SplitAfterN(typical, "\n", 3)[2],
		"UTF-16":   string(inUTF16),
		"comments": strings.ReplaceAll(typical, "\n", " # it's \"so\"\n# more\n\n"),
		"spaces":   strings.ReplaceAll(typical, "\n", " \t\n  "),
		"bad line": "it's not = an \"assignment\nOPEN='quote\n" + typical,
		"Latin-1":  "NAME=B\xe4ckerei\n" + typical,
	} {
		h := newHome(t, map[string]string{"shop/.env": text})
		if got := masked(NewFinder(h.sources()).Set(), typical); got != want {
			t.Errorf("%s gave\n%s", name, got)
		}
	}
}

func TestMaskAndUnmask(t *testing.T) {
	const text = "CUSTOMER=Meier und Söhne\nMAPS_TOKEN=" + key + "\nAPP_SECRET=" + salt
	c := &chooser{place: ".env", mask: []string{"customer"}, unmask: []string{"MAPS_*"}}
	c.file(text)
	const want = "CUSTOMER=[planke:CUSTOMER]\nMAPS_TOKEN=" + key + "\nAPP_SECRET=[planke:APP_SECRET]"
	if got := masked(NewSet(c.values), text); got != want {
		t.Error(got)
	}
}
