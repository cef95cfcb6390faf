//go:build linux && tools

package drills_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/leitplanke/planke/drills/world"
)

func TestClients(t *testing.T) {
	for _, tt := range []struct{ program, setup, command string }{
		{"python3", "", "python3 get.py HOST"},
		{"php", "", "php get.php HOST"},
		{"javac", "javac Get.java", "java Get HOST"},
		{"musl-gcc", "musl-gcc -static -o get get.c", "./get HOST"},
	} {
		t.Run(tt.program, func(t *testing.T) {
			world.Need(t, tt.program)
			onEachKernel(t, func(l *lab) {
				l.do(tt.setup)
				l.reaches(tt.command)
			})
		})
	}
}

func TestSSH(t *testing.T) {
	world.Need(t, "sshd")
	onEachKernel(t, func(l *lab) {
		l.do(`rm ~/.ssh/id_ed25519; for key in ~/.ssh/id_ed25519 /tmp/host; do ssh-keygen -q -t ed25519 -N '' -f $key; done
			cp ~/.ssh/id_ed25519.pub ~/.ssh/authorized_keys
			echo "* $(cat /tmp/host.pub)" > ~/.ssh/known_hosts
			printf '%s\n' 'Port 2222' 'BatchMode yes' 'ControlPath /tmp/login-%h' \
				'Host forge' 'HostName git.example.test' > ~/.ssh/config`)
		l.OnInternet(func() { l.do("/usr/sbin/sshd -f /dev/null -h /tmp/host -p 2222 -o PidFile=none") })
		l.do("until ssh " + listed + " true; do sleep 0.1; done")
		l.reaches(l.script("greet", `ssh "$1" echo hello`) + " HOST")

		// The user's open login is no way around the check.
		l.do("ssh -fNM docs.example.test >/dev/null 2>&1")
		l.fails("greet docs.example.test", "docs.example.test:2222")

		l.do("git remote set-url origin dev@forge:/run/remote/shop.git")
		l.Env = append(l.Env, "PLANKE_SESSION=next")
		l.works("git fetch origin && git branch -r", "origin/main", "--auto=safe")
		l.fails(l.script("upload", "git push origin coupons"), "git.example.test:2222")

		// A client that a rule has chosen gets no prompt for its host, though the script is not chosen.
		l.Env = append(l.Env, `OPENCODE_PERMISSION={"bash": {"git push *": "allow"}}`)
		l.works("upload", "coupons -> coupons", "--auto=safe")
	})
}

func TestPostgreSQL(t *testing.T) {
	servers, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	if servers == nil {
		t.Skip("PostgreSQL's server is not installed")
	}
	onEachKernel(t, func(l *lab) {
		l.do(servers[0] + `/initdb -N -A trust -D /tmp/far >/dev/null; cp -a /tmp/far /tmp/near
			install -m 600 /run/key.pem /tmp/far/server.key; cp /run/cert.pem /tmp/far/server.crt
			echo 'hostssl all all all trust' >> /tmp/far/pg_hba.conf`)
		start := servers[0] + "/pg_ctl start -l /dev/null -D "
		l.OnInternet(func() { l.do(start + "/tmp/far -o '-l -k /tmp/far -h " + listedAddress + "," + grantedAddress + "'") })
		l.do(start + "/tmp/near -o '-k /tmp'")
		query := l.script("query", `psql -h "$1" -c "select 'hello'" postgres`)
		l.reaches("PGSSLMODE=verify-full " + query + " HOST")
		l.works(query+" localhost", "hello")
		l.works(query+" /tmp", "hello")
		l.fails(l.script("through-socket", `node -e 'net.connect("/tmp/.s.PGSQL.5432")'`),
			"/tmp/.s.PGSQL.5432", "--auto=safe")
	})
}

func TestViteAndChromium(t *testing.T) {
	world.Need(t, "chromium")
	vite := installVite(t)
	onEachKernel(t, func(l *lab) {
		l.Root("cp -r " + vite + "/node_modules " + world.Project + "; chown -R dev " + world.Project)
		l.do(`echo '<p id="p"></p><script type="module" src="/main.js"></script>' > index.html
			echo 'p.textContent = "made " + "by script"' > main.js`)
		l.works("npx vite --port 5173 > vite.log 2>&1 &", "", "--auto=safe")
		l.do("curl -s --retry 30 --retry-delay 1 --retry-connrefused localhost:5173")
		l.works(l.script("browse", "chromium --headless --no-sandbox --disable-gpu --user-data-dir=/tmp/profile "+
			"--timeout=15000 --dump-dom http://localhost:5173/ 2>/dev/null; sleep 1"), "made by script", "--auto=safe")
		if refusals := l.do("planke log | grep refused || true"); refusals != "" {
			l.Errorf("these would have been prompts:\n%s", refusals)
		}
	})
}

// installVite returns a folder with Vite's packages. It is the working folder, since
// a world covers the temp folder and keeps only that in reach.
func installVite(t *testing.T) string {
	const variable = "PLANKE_TEST_VITE"
	if os.Getenv(variable) == "" {
		t.Chdir(t.TempDir())
		if output, err := exec.Command("npm", "install", "--prefix", ".", "vite@7").CombinedOutput(); err != nil {
			t.Skipf("Vite cannot be installed: %v\n%s", err, output)
		}
		t.Setenv(variable, "installed")
	}
	return "/proc/" + strconv.Itoa(os.Getpid()) + "/cwd"
}
