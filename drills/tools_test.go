//go:build linux && tools

package drills

import (
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/leitplanke/planke/drills/world"
)

// works runs a command through planke. It must succeed, print a text and show no secret.
func works(w *world.World, command, want string) {
	w.Helper()
	output, err := w.User("planke", "run", "--auto", command)
	if err != nil || !strings.Contains(output, want) || len(world.Shown(output)) > 0 {
		w.Errorf("%s: %v, and %q should be in:\n%s", command, err, want, output)
	}
	w.Logf("$ %s\n%s", command, output)
}

// packages returns an archive of installed npm packages. The world has no registry
// with these, so they are installed before it is entered.
func packages(t *testing.T, names ...string) *os.File {
	const variable = "PLANKE_DRILL_PACKAGES"
	if os.Getenv(variable) == "" {
		dir := t.TempDir()
		script := `echo {} > package.json; npm install --no-audit --no-fund "$@"; tar cf all.tar node_modules`
		install := exec.Command("sh", append([]string{"-ec", script, "sh"}, names...)...)
		install.Dir = dir
		if output, err := install.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		t.Setenv(variable, dir+"/all.tar")
	}
	archive, err := os.Open(os.Getenv(variable))
	if err != nil {
		t.Fatal(err)
	}
	return archive
}

func TestWebProjectsGetTheirValues(t *testing.T) {
	world.Need(t, "npm")
	files := map[string]string{
		"package.json": `{"type": "module", "scripts":
			{"site": "astro build", "app": "vite build", "test": "vitest run", "dev": "vite --port 4321"}}`,
		".gitignore":            ".env\n.env.local\nnode_modules\ndist\ndata\nuploads\n.astro\n*.log\n",
		".env.local":            "VITE_SHOP=https://app.example.test\n",
		"index.html":            `<script type="module" src="/main.js"></script>`,
		"main.js":               "document.title = import.meta.env.VITE_SHOP",
		"src/pages/index.astro": "---\nconsole.log(import.meta.env.PAYMENT_KEY)\n---\n{import.meta.env.PUBLIC_URL}/kontakt",
		"vitest.config.js": `import {loadEnv} from "vite"
			export default {test: {env: loadEnv("test", ".", ""), include: ["*.test.js"]}}`,
		"a.test.js": `import {test, expect} from "vitest"
			const {PAYMENT_KEY, DB_PASSWORD, SESSION_SALT} = process.env
			test("has it", () => expect(PAYMENT_KEY).toHaveLength(29))
			test("all", () => expect({PAYMENT_KEY, DB_PASSWORD}).toEqual({}))
			test("near", () => expect(SESSION_SALT + SESSION_SALT).toBe("6f1" + SESSION_SALT.slice(4)))`,
	}
	archive := packages(t, "astro@5", "vite@7", "vitest@3")
	for _, kernel := range []world.Kernel{world.Full, world.NoUserns} {
		t.Run(string(kernel), func(t *testing.T) {
			world.Run(t, kernel, files, func(w *world.World) {
				unpack := w.Command("tar", "xf", "-")
				unpack.Stdin = archive
				w.Must(unpack.Run())
				works(w, "npm run site", "[planke:PAYMENT_KEY]")
				works(w, "cat dist/index.html", "https://shop.example.test/kontakt")
				works(w, "npm run app && cat dist/assets/*.js", "https://app.example.test")
				works(w, "npm test || true", "2 failed | 1 passed")
				works(w, "FORCE_COLOR=1 npm test || true", "[planke:SESSION_SALT]")
				works(w, "npm run dev > dev.log 2>&1 &", "")
				works(w, "curl -s --retry 30 --retry-delay 1 --retry-connrefused localhost:4321/main.js", "app.example.test")
			})
		})
	}
}

// TestOwnersGetTheirCredentials has each program log in to a server on the machine.
func TestOwnersGetTheirCredentials(t *testing.T) {
	secrets := world.Secrets()
	files := map[string]string{
		"~/.config/gh/hosts.yml":  "github.localhost:\n    oauth_token: " + secrets["gh"] + "\n",
		"~/.aws/credentials":      "[default]\naws_access_key_id = none\naws_secret_access_key = " + secrets["aws"],
		"~/.composer/auth.json":   `{"bearer": {"localhost": "` + secrets["other"] + `"}}`,
		"~/.composer/config.json": `{"config": {"secure-http": false}}`,
		"composer.json": `{"repositories":
			[{"type": "composer", "url": "http://localhost"}, {"packagist": false}]}`,
	}
	const sshServer = `mkdir /run/sshd; ssh-keygen -q -N '' -t ed25519 -f /run/host
		/usr/sbin/sshd -f /dev/null -h /run/host -o ListenAddress=127.0.0.1`
	for program, test := range map[string]func(*world.World){
		"gh": func(w *world.World) {
			w.Env = append(w.Env, "GITHUB_TOKEN=")
			works(w, "HTTP_PROXY=http://127.0.0.1 gh api --hostname github.localhost user", "token [planke:oauth_token]")
			works(w, "gh auth token --hostname github.localhost", "[planke:oauth_token]")
		},
		"aws": func(w *world.World) {
			works(w, "AWS_EC2_METADATA_DISABLED=true aws configure get aws_secret_access_key", "[planke:aws_secret_access_key]")
		},
		"composer": func(w *world.World) { works(w, "composer show --all", "shop/private") },
		"sshd": func(w *world.World) {
			w.Etc("passwd", "root:x:0:0::/root:/bin/sh\nsshd:x:99:99::/:/bin/false\ndev:*:4242:4242::/home/dev:/bin/sh\n")
			w.Root(sshServer)
			_, err := w.User("sh", "-ec", `cd ~/.ssh; rm *; ssh-keygen -q -N '' -t ed25519 -f id_ed25519
				cp id_ed25519.pub authorized_keys; echo StrictHostKeyChecking accept-new > config`)
			w.Must(err)
			works(w, "git fetch -q 127.0.0.1:/run/remote/shop.git && cat .git/FETCH_HEAD", "127.0.0.1:/run/remote/shop")
		},
	} {
		for _, kernel := range []world.Kernel{world.Full, world.NoUserns} {
			t.Run(program+"-"+string(kernel), func(t *testing.T) {
				world.Need(t, program)
				world.Run(t, kernel, files, func(w *world.World) {
					world.Serve(w.Listen("tcp", "127.0.0.1:80"), func(reply http.ResponseWriter, r *http.Request) {
						login := r.Header.Get("Authorization")
						if login == "Bearer "+secrets["other"] {
							login = `{"packages": {"shop/private": {"1.0.0": {"name": "shop/private", "version": "1.0.0"}}}}`
						}
						_, _ = reply.Write([]byte(login))
					})
					test(w)
				})
			})
		}
	}
}
