package program

import (
	"path"
	"slices"
	"strings"

	"github.com/leitplanke/planke/internal/unknown"
)

// A Reach is how far a variable changes what commands run.
type Reach uint8

// The reaches.
const (
	Harmless Reach = iota
	// ProjectCode makes programs load code of the project, which those with
	// the trait Loads do anyway.
	ProjectCode
	OtherCode // makes programs load or start other code
	Command   // is itself a command that programs start
)

// Variable says what setting a variable to a value does.
func Variable(name, value string) Reach {
	var reach Reach
	switch name {
	case "PYTHONPATH", "NODE_PATH", "PERL5LIB", "PERLLIB", "RUBYLIB", "CLASSPATH":
		reach = ProjectCode
		if unknown.In(value) || slices.ContainsFunc(strings.Split(value, ":"), outside) {
			reach = OtherCode
		}
	case "NODE_OPTIONS":
		reach = beyond(nodeTuning, value)
	case "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS", "JDK_JAVA_OPTIONS", "JAVA_OPTS", "MAVEN_OPTS", "GRADLE_OPTS":
		reach = beyond(javaTuning, value)
	case "RUBYOPT", "PERL5OPT":
		reach = beyond("-w -W -W[0-2] -W:* --yjit --enable-frozen-string-literal", value)
	case "GOFLAGS":
		reach = beyond("-mod=* -count=* -tags=* -race -trimpath -buildvcs=* -p=* -v -x -short -failfast -cover "+
			"-timeout=*", value)
	case "RUSTFLAGS", "RUSTDOCFLAGS":
		joined := strings.NewReplacer(" -A ", " -A", " -D ", " -D", " -W ", " -W", " -C ", " -C", " --cfg ", " --cfg=")
		reach = beyond(rustTuning, joined.Replace(" "+value))
	case "MAKEFLAGS", "GNUMAKEFLAGS":
		reach = beyond("-[jksw] -j[0-9]* --jobs=* --no-print-directory", value)
	case "PYTEST_ADDOPTS":
		reach = beyond("-[qsvx] -vv -ra -Werror -Wignore --tb=* --maxfail=* --color=* --durations=* --timeout=* --no-cov "+
			"--no-header --disable-warnings", value)
	case "PAGER", "EDITOR", "VISUAL", "BROWSER", "MANPAGER", "FCEDIT", "SHELL", "LESSOPEN", "LESSCLOSE", "PROMPT_COMMAND",
		"GIT_SSH", "GIT_SSH_COMMAND", "GIT_EXTERNAL_DIFF", "GIT_PROXY_COMMAND", "RSYNC_RSH", "CC", "CXX", "LD", "AR", "MAKE",
		"RUSTC", "RUSTDOC", "RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "GOCACHEPROG", "KUBECTL_EXTERNAL_DIFF":
		reach = Command
	case "PATH", "HOME", "XDG_CONFIG_HOME", "BASH_ENV", "ZDOTDIR", "PS4", "SHELLOPTS", "BASHOPTS", "GCONV_PATH",
		"GLOBIGNORE", "GIT_EXEC_PATH", "GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_TEMPLATE_DIR",
		"GIT_ALLOW_PROTOCOL", "PYTHONHOME", "PYTHONSTARTUP", "PYTHONUSERBASE", "PYTHONBREAKPOINT", "PYTEST_PLUGINS",
		"PERL5DB", "PHPRC", "PHP_INI_SCAN_DIR", "GEM_PATH", "GEM_HOME", "BUNDLE_GEMFILE", "JAVA_HOME", "GOROOT", "GOENV",
		"CARGO_HOME", "MAKEFILES", "RIPGREP_CONFIG_PATH", "TAR_OPTIONS", "ZIPOPT", "CURL_HOME", "WGETRC", "DOCKER_CONFIG",
		"TF_CLI_CONFIG_FILE", "OPENSSL_CONF":
		reach = OtherCode
	default:
		reach = family(name)
	}
	switch {
	case reach == Command && inert(value), value == "" && name != "PATH", value == "/dev/null":
		return Harmless
	}
	return reach
}

// family returns the reach of the variables that come in many names.
func family(name string) Reach {
	if !strings.Contains(name, "_") {
		return Harmless
	}
	switch name = strings.ToUpper(name); {
	case among("*_PAGER *_EDITOR *_ASKPASS *_BROWSER CARGO_TARGET_*_RUNNER CARGO_TARGET_*_LINKER CARGO_BUILD_RUSTC* "+
		"NPM_CONFIG_*SHELL", name):
		return Command
	case name == "GIT_CONFIG_NOSYSTEM":
	case among("LD_* DYLD_* BASH_FUNC_* GIT_CONFIG* TF_CLI_ARGS* YARN_YARN_PATH", name),
		among("NPM_CONFIG_NODE_OPTIONS NPM_CONFIG_*CONFIG NPM_CONFIG_GIT", name):
		return OtherCode
	}
	return Harmless
}

// The options of runtimes and compilers that load no code.
const (
	nodeTuning = "--max[-_]old[-_]space[-_]size=* --max-semi-space-size=* --max-http-header-size=* --stack-size=* " +
		"--stack-trace-limit=* --no-warnings --no-deprecation --throw-deprecation --pending-deprecation --trace-* " +
		"--disable-warning=* --enable-source-maps --experimental-vm-modules --experimental-strip-types " +
		"--no-experimental-* --openssl-legacy-provider --use-openssl-ca --use-system-ca --unhandled-rejections=* " +
		"--dns-result-order=* --expose-gc"
	javaTuning = "-Xm[nsx][0-9]* -Xss[0-9]* -XX:Max*Size=* -XX:*RAMPercentage=* -XX:+Use*GC -Dfile.encoding=* " +
		"-Duser.timezone=* -Duser.language=* -Duser.country=* -Djava.awt.headless=* -Djava.net.preferIPv4Stack=* " +
		"-Dorg.gradle.daemon=*"
	rustTuning = "-[ADW]* --cfg=* -Ctarget-cpu=* -Ctarget-feature=* -Copt-level=* -Cdebuginfo=* -Ccodegen-units=* " +
		"-Cinstrument-coverage"
)

// beyond returns the reach of a variable that holds options, of which those that match patterns are harmless.
func beyond(patterns, options string) Reach {
	if slices.ContainsFunc(strings.Fields(options), func(option string) bool { return !among(patterns, option) }) {
		return OtherCode
	}
	return Harmless
}

func outside(dir string) bool {
	dir = path.Clean(dir)
	return path.IsAbs(dir) || strings.HasPrefix(dir, "..")
}

// inert reports whether a command that is set as a pager, an editor or a hook
// does nothing of its own.
func inert(command string) bool {
	switch strings.TrimPrefix(strings.TrimPrefix(command, "/usr"), "/bin/") {
	case "", "cat", "less", "more", "true", "false", ":", "off", "none", "no", "0":
		return true
	}
	letters, paged := strings.CutPrefix(command, "less -")
	return paged && strings.Trim(letters, "FRSXr") == ""
}
