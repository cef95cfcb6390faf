package mask

import (
	"strings"
	"testing"
)

var scripts = []struct{ in, want string }{
	// What holds no secret stays as it is.
	{in: `git status --short && npm test 2>&1 | tail -n 5`},
	{in: `git commit -m "Fix the token parser" --author "A <a@example.com>"`},
	{in: `mkdir -p src/auth && ssh -p 22 host ls; grep -H token auth.go`},
	{in: `dd if=in.img of=out.img`},
	{in: `echo done; echo oops >&2; echo quiet >/dev/null`},
	{in: `curl -sSL https://example.com:8443/a/@scope/b -o out`},
	{in: `docker login --password-stdin --username me`},
	{in: `gh pr create --body "Fixes the cart"; env git add a b; git add env a b`},
	{in: `pip install sk-learn-extensions-pack`},

	{`A=hunter2 B="two words" make`, `A=*** B=*** make`},
	{`export KEY=hunter2 "B=hunter2"; x=(hunter2 b)`, `export KEY=*** 'B=***'; x=(***)`},
	{`terraform plan -var=db=hunter2`, `terraform plan '-var=db=***'`},
	{`env A=hunter2 docker run -e B=hunter2 --env=C=hunter2 img`, `env 'A=***' docker run -e 'B=***' '--env=C=***' img`},
	{`cli --token hunter2 --api-key=hunter2 -password hunter2 run`, `cli --token *** '--api-key=***' -password *** run`},
	{
		`curl -sH "X-Id: hunter2" -H'A: hunter2' --header=B:hunter2 h`,
		`curl -sH 'X-Id: ***' '-HA: ***' '--header=B: ***' h`,
	},
	{`sudo curl -u me:hunter2 h`, `sudo curl -u *** h`},
	{`curl -d '{"user": "me", "password": "hunter2"}' h`, `curl -d '{"user": "me", "password": "***"}' h`},
	{`curl "https://me:hunter2@h/p?sig=hunter2"`, `curl 'https://***@h/p?***'`},
	{`psql postgres://me:hun/ter2#x@h/db`, `psql 'postgres://***@h/db'`},
	{`curl 'h.test/p?s=hunter2'`, `curl 'h.test/p?***'`},
	{`mysql -u root -phunter2 db`, `mysql -u root '-p***' db`},
	{`openssl enc -k hunter2 -in a; openssl rsa -check -in a`, `openssl enc -k *** -in a; openssl rsa -check -in a`},
	{`ssh-keygen -t rsa -N hunter2; smbclient -U me%hunter2 //h/s`, `ssh-keygen -t rsa -N ***; smbclient -U *** //h/s`},
	{`aws configure set aws_secret_access_key hunter2`, `aws configure set aws_secret_access_key ***`},
	{`gh secret set X --body hunter2 -R a/b`, `gh secret set X --body *** -R a/b`},
	{`gh variable set X --body=hunter2 -b hunter2`, `gh variable set X '--body=***' -b ***`},
	{`netlify env:set X hunter2 --context prod`, `netlify env:set X *** --context prod`},
	{`fly secrets set A=hunter2 B=hunter2`, `fly secrets set 'A=***' 'B=***'`},
	{`aws ssm put-parameter --name /a --value hunter2`, `aws ssm put-parameter --name /a --value ***`},
	{`aws secretsmanager create-secret --secret-string hunter2`, `aws secretsmanager create-secret --secret-string ***`},
	{`az keyvault secret set -n a --value hunter2`, `az keyvault secret set -n a --value ***`},
	{`dotnet user-secrets set Db:Main aHVudGVyMg==`, `dotnet user-secrets set Db:Main ***`},
	{`pulumi config set --secret db hunter2`, `pulumi config set --secret db ***`},
	{`npm config set //r/:_authToken hunter2`, `npm config set //r/:_authToken ***`},
	{`psql -c "alter role a password 'hunter2'"`, `psql -c 'alter role a password '\''***'\'''`},
	{`deploy ghp_hunter2hunter2hunter2`, `deploy '***'`},
	{"cat > f <<'EOF' && ls\nhunter2\nEOF\npwd", "cat > f <<'EOF' && ls\n***\nEOF\npwd"},
	{"cat <<-END\n\thunter2 $x\n\t$(id)\n\tEND\n", "cat <<-END\n***\nEND\n"},
	{"git commit -m \"$(cat <<'EOF'\nhunter2\nEOF\n)\"", "git commit -m \"$(cat <<'EOF'\n***\nEOF\n)\""},
	{`cat <<< hunter2`, `cat <<< ***`},
	{
		`echo hunter2 > f; { printf %s hunter2; } >> f; echo hunter2 | tee f`,
		`echo *** > f; { printf *** ***; } >> f; echo *** | tee f`,
	},
	{`sh -c 'cd x; A=hunter2 make'`, `sh -c 'cd x; A=*** make'`},
	{`sh -c 'A=hunter2 make test'`, `sh -c 'A=*** make test'`},
	{`make A="hunter2 hunter2"`, `make 'A=***'`},
	{`echo $(A=hunter2 id) ${TOKEN:-hunter2}`, `echo $(A=*** id) ${TOKEN:-***}`},
	{`d=$(mktemp -d) t="$(echo hunter2)"`, `d=$(mktemp -d) t="$(echo ***)"`},
	{`ls # token=hunter2`, `ls # token=***`},
	{`for u in https://h/?hunter2; do :; done`, `for u in 'https://h/?***'; do :; done`},
	{`curl 'hunter2`, `curl ***`},
	{`A=hunter2 '`, `***`},
}

func TestScript(t *testing.T) {
	for _, tt := range scripts {
		if tt.want == "" {
			tt.want = tt.in
		}
		if got, _ := new(Masker).Script(tt.in); got != tt.want {
			t.Errorf("%s\n got %s\nwant %s", tt.in, got, tt.want)
		}
	}
}

func TestDeepScriptIsDropped(t *testing.T) {
	for _, part := range [][2]string{{`"a $(ls `, `)"`}, {"$({ ", "; } | cat)"}, {"$(a=", ")"}} {
		script := "ls " + strings.Repeat(part[0], 1000) + "x" + strings.Repeat(part[1], 1000)
		if got, whole := new(Masker).Script(script); whole || got != "ls ***" {
			t.Errorf("%s: got %.40s", part[0], got)
		}
	}
}

func TestDerived(t *testing.T) {
	for _, tt := range []struct{ script, subject, want string }{
		{`curl -H "X-Id: hunter 2" h`, `curl -H X-Id: hunter 2 h`, `curl -H X-Id: *** h`},
		{`T=hunter2; login $T`, `login hunter2`, `login ***`},
		{`NODE_ENV=test npm test`, `npm test`, `npm test`},
		{`curl HTTP://H/?q=1`, `http://h/?q=1`, `http://h/?***`},
		{`cat src/auth`, `src/auth`, `src/auth`},
	} {
		var m Masker
		m.Script(tt.script)
		if got := m.Derived(tt.subject); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.script, got, tt.want)
		}
	}
}

func FuzzScript(f *testing.F) {
	for _, tt := range scripts {
		f.Add(tt.in)
	}
	f.Fuzz(func(t *testing.T, script string) {
		const secret = "c0rrect-h0rse"
		var m Masker
		got, _ := m.Script("A=" + secret + " x\n" + script)
		if strings.Contains(got+m.Derived(script), secret) && !strings.Contains(script, secret) {
			t.Errorf("the secret is in %q", got)
		}
	})
}
