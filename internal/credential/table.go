package credential

// An entry is one kind of credential.
type entry struct {
	what string

	// paths start from the home folder, or from the variable that they begin
	// with. Those in .config and .local/share also follow the XDG variables.
	paths []string

	owners string // program names, separated by spaces
	except string // patterns for the names in a folder that are not secret
	opaque bool
}

const (
	gitPrograms    = "git git-remote-http git-remote-https git-lfs"
	nodeManagers   = "npm npx pnpm pnpx yarn yarnpkg bun bunx corepack deno"
	pythonManagers = "pip pip3 pipx uv uvx poetry pdm pipenv hatch twine flit"
	cloudTools     = "terraform tofu terragrunt pulumi packer"
	clusterTools   = "kubectl helm k9s kustomize oc flux argocd skaffold tilt kind minikube k3d stern kubectx kubens"
	macSupport     = "Library/Application Support/"
)

// table lists the credentials in a home folder. The agents' own logins are in
// package spec.
var table = []entry{
	{
		what: "an SSH key", paths: []string{".ssh"},
		owners: "ssh ssh-add ssh-keygen ssh-agent ssh-copy-id scp sftp",
		except: "*.pub known_hosts* config config.* config_* *.config *_config *.conf conf.d authorized_keys* " +
			"allowed_signers rc",
	},
	{
		what: "a GnuPG key", opaque: true, owners: "gpg gpg2 gpgsm gpg-agent",
		paths: []string{
			".gnupg/private-keys-v1.d", ".gnupg/secring.gpg", "$GNUPGHOME/private-keys-v1.d", "$GNUPGHOME/secring.gpg",
		},
	},
	{what: "an age key", owners: "sops age", paths: []string{".config/sops/age", macSupport + "sops/age"}},

	{
		what: "git's stored logins", owners: "git git-credential-store",
		paths: []string{".git-credentials", ".config/git/credentials"},
	},
	{
		what: "stored logins", paths: []string{".netrc", "$NETRC"},
		owners: "curl wget " + gitPrograms + " go heroku ftp lftp " + pythonManagers,
	},
	{what: "the login of gh", owners: "gh", paths: []string{".config/gh/hosts.yml", "$GH_CONFIG_DIR/hosts.yml"}},
	{what: "the login of hub", owners: "hub", paths: []string{".config/hub"}},
	{what: "the login of glab", owners: "glab", paths: []string{".config/glab-cli/config.yml"}},
	{
		what: "the login of GitHub Copilot", owners: "copilot",
		paths: []string{".config/github-copilot/hosts.json", ".config/github-copilot/apps.json"},
	},

	{
		what: "registry tokens", owners: nodeManagers,
		paths: []string{".npmrc", ".yarnrc.yml", ".bunfig.toml", ".config/pnpm/auth.ini"},
	},
	{
		what: "Composer's tokens", owners: "composer composer.phar",
		paths: []string{".composer/auth.json", ".config/composer/auth.json", "$COMPOSER_HOME/auth.json"},
	},
	{
		what: "PyPI tokens", owners: pythonManagers,
		paths: []string{".pypirc", ".config/pypoetry/auth.toml", ".local/share/uv/credentials"},
	},
	{
		what: "Cargo's tokens", owners: "cargo",
		paths: []string{".cargo/credentials", ".cargo/credentials.toml", "$CARGO_HOME/credentials.toml"},
	},
	{
		what: "RubyGems tokens", owners: "gem bundle bundler",
		paths: []string{".gem/credentials", ".local/share/gem/credentials"},
	},

	{
		what: "AWS credentials", paths: []string{".aws", "$AWS_SHARED_CREDENTIALS_FILE"},
		owners: "aws aws-vault sam cdk eksctl serverless sls sst amplify terraform-provider-aws " +
			"aws-iam-authenticator docker-credential-ecr-login " + cloudTools,
	},
	{
		what: "Azure credentials", owners: "az azd " + cloudTools, paths: []string{".azure", "$AZURE_CONFIG_DIR"},
		except: "bin cliextensions commands logs telemetry commandIndex.json",
	},
	{
		what: "Google Cloud credentials", paths: []string{".config/gcloud", "$CLOUDSDK_CONFIG"},
		owners: "gcloud gsutil bq firebase gke-gcloud-auth-plugin docker-credential-gcloud " + cloudTools,
		except: "logs virtenv cache",
	},
	{
		what: "cluster credentials", paths: []string{".kube"},
		owners: clusterTools + " " + cloudTools, except: "cache http-cache",
	},
	{what: "cluster credentials", paths: []string{"$KUBECONFIG"}, owners: clusterTools + " " + cloudTools},
	{
		what: "registry logins", owners: "docker docker-compose docker-buildx podman buildah skopeo ddev lando helm",
		paths: []string{".docker/config.json", "$DOCKER_CONFIG/config.json", ".config/containers/auth.json"},
	},
	{what: "a Vault token", owners: "vault bao " + cloudTools, paths: []string{".vault-token"}},
	{
		what: "infrastructure tokens", owners: cloudTools,
		paths: []string{".terraform.d/credentials.tfrc.json", ".terraformrc", ".pulumi/credentials.json"},
	},
	{
		what: "the login of Vercel", owners: "vercel vc",
		paths: []string{".local/share/com.vercel.cli/auth.json", macSupport + "com.vercel.cli/auth.json"},
	},
	{
		what: "the login of Netlify", owners: "netlify ntl",
		paths: []string{".config/netlify/config.json", ".netlify/config.json", "Library/Preferences/netlify/config.json"},
	},
	{
		what: "the login of Cloudflare", owners: "wrangler",
		paths: []string{".config/.wrangler/config", ".wrangler/config", "Library/Preferences/.wrangler/config"},
	},
	{what: "the login of Fly.io", owners: "fly flyctl", paths: []string{".fly/config.yml"}},
	{what: "the login of Firebase", owners: "firebase", paths: []string{".config/configstore/firebase-tools.json"}},
	{what: "the login of Supabase", owners: "supabase", paths: []string{".supabase/access-token"}},
	{what: "the login of Stripe", owners: "stripe", paths: []string{".config/stripe/config.toml"}},
	{what: "the login of Sentry", owners: "sentry-cli", paths: []string{".sentryclirc"}},
	{what: "the login of DigitalOcean", owners: "doctl", paths: []string{".config/doctl/config.yaml"}},
	{what: "the login of Hetzner", owners: "hcloud", paths: []string{".config/hcloud/cli.toml"}},
	{what: "FTP logins", owners: "filezilla", paths: []string{".config/filezilla", ".filezilla"}},
	{what: "storage logins", owners: "rclone s3cmd", paths: []string{".config/rclone/rclone.conf", ".s3cfg"}},

	{
		what: "database passwords", paths: []string{".pgpass", "$PGPASSFILE"},
		owners: "psql pg_dump pg_dumpall pg_restore pg_isready createdb dropdb pgcli",
	},
	{
		what: "database passwords", paths: []string{".my.cnf", ".mylogin.cnf"},
		owners: "mysql mysqldump mysqladmin mysqlcheck mysqlimport mariadb mariadb-dump mariadb-admin mycli",
	},

	{
		what: "a keyring", opaque: true, owners: "pass gopass gpg security",
		paths: []string{".local/share/keyrings", ".local/share/kwalletd", ".password-store", "Library/Keychains"},
	},
	{
		what: "a shell's history",
		paths: []string{
			".bash_history", ".zsh_history", ".zhistory", ".histfile", ".sh_history", ".local/share/fish/fish_history",
			".python_history", ".node_repl_history", ".psql_history", ".mysql_history", ".sqlite_history",
			".rediscli_history",
		},
	},
	{what: "a shell's history", opaque: true, paths: []string{".zsh_sessions", ".local/share/atuin"}},
	{
		what: "a browser's profile", opaque: true,
		paths: []string{
			".mozilla/firefox", ".config/mozilla/firefox", ".librewolf", ".thunderbird", "snap/firefox/common/.mozilla",
			"snap/chromium/common/chromium", ".config/google-chrome", ".config/chromium", ".config/BraveSoftware",
			".config/microsoft-edge", ".config/vivaldi", ".config/opera", ".var/app/org.mozilla.firefox",
			macSupport + "Firefox", macSupport + "Google/Chrome", macSupport + "Chromium", macSupport + "BraveSoftware",
			macSupport + "Microsoft Edge", macSupport + "Arc", "Library/Safari", "Library/Cookies",
		},
	},
}
