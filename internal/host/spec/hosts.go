package spec

var hosts = []*Host{&OpenCode, &Claude, &Codex, &Gemini, &Copilot}

// OpenCode is OpenCode, V1 and V2. Its rule files are package config's to know.
var OpenCode = Host{
	Name: "opencode", Title: "OpenCode",
	Folders: []Folder{{
		Name: ".opencode",
		Guarded: []string{
			"agent", "agents", "mode", "modes", "plugin", "plugins", "tool", "tools", "package.json", "node_modules",
		},
		Launchers: []string{"command", "commands"},
	}},
	Dir:              Dir{Variable: "XDG_CONFIG_HOME", Below: "opencode", Default: ".config/opencode"},
	ExtraDirVariable: "OPENCODE_CONFIG_DIR",
	LinuxDir:         "/etc/opencode",
	MacDir:           "/Library/Application Support/opencode",
	Plans:            []string{".opencode/plans/*.md", "$DATA/opencode/plans/*.md", "~/.opencode/plan/*"},
	Output:           []string{"$DATA/opencode/tool-output/*", "$TEMP/opencode/*"},
	Skills:           []string{"$DIR/skill*/*", "~/.agents/skills/*"},
	Logins:           []string{"$DATA/opencode/auth.json", "$DATA/opencode/mcp-auth.json"},
	Keys: []string{
		"OPENCODE_API_KEY", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GEMINI_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY",
		"OPENROUTER_API_KEY", "AZURE_API_KEY", "AWS_BEARER_TOKEN_BEDROCK", "GROQ_API_KEY", "MISTRAL_API_KEY",
		"DEEPSEEK_API_KEY", "XAI_API_KEY", "CEREBRAS_API_KEY", "TOGETHER_API_KEY", "FIREWORKS_API_KEY",
		"MOONSHOT_API_KEY", "AI_GATEWAY_API_KEY",
	},
	CallChoosesDir: true,
}

// Claude is Claude Code.
var Claude = Host{
	Name: "claude", Title: "Claude Code",
	Folders: []Folder{{
		Name:      ".claude",
		Guarded:   []string{"settings.json", "settings.local.json", "hooks", "plugins", "agents"},
		Launchers: []string{"skills", "commands"},
	}},
	Dir:        Dir{Variable: "CLAUDE_CONFIG_DIR", Default: ".claude"},
	LinuxDir:   "/etc/claude-code",
	MacDir:     "/Library/Application Support/ClaudeCode",
	Launchers:  []string{".mcp.json", ".claude.json"},
	Plans:      []string{"$DIR/plans/*"},
	Output:     []string{"$DIR/projects/*/memory/*", "$DIR/projects/*/tool-results/*", "$TEMP/claude-*/*"},
	Skills:     []string{"$DIR/skills/*"},
	Logins:     []string{"$DIR/.credentials.json"},
	ShellFiles: []string{"$DIR/shell-snapshots"},
	Keys: []string{
		"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_FOUNDRY_API_KEY",
		"AWS_BEARER_TOKEN_BEDROCK",
	},
}

// Codex is OpenAI's Codex CLI.
var Codex = Host{
	Name: "codex", Title: "Codex",
	Folders: []Folder{{
		Name:    ".codex",
		Guarded: []string{"hooks.json", "config.toml", "hooks", "rules", "agents", "plugins", ".env"},
	}},
	Dir:            Dir{Variable: "CODEX_HOME", Default: ".codex"},
	LinuxDir:       "/etc/codex",
	MacDir:         "/etc/codex",
	Skills:         []string{"$DIR/skills/*"},
	Logins:         []string{"$DIR/auth.json", "$DIR/.credentials.json"},
	ShellFiles:     []string{"$DIR/shell_snapshots"},
	Keys:           []string{"OPENAI_API_KEY", "CODEX_API_KEY", "AZURE_OPENAI_API_KEY"},
	CallChoosesDir: true,
}

// Gemini is Gemini CLI.
var Gemini = Host{
	Name: "gemini", Title: "Gemini CLI",
	Folders: []Folder{{
		Name: ".gemini",
		Guarded: []string{
			"settings.json", "trustedFolders.json", "trustedfolders.json", // the second where case is ignored
			"hooks", "policies", "extensions", "agents", ".env",
		},
		Launchers: []string{"commands"},
	}},
	Dir:            Dir{Variable: "GEMINI_CLI_HOME", Below: ".gemini", Default: ".gemini"},
	LinuxDir:       "/etc/gemini-cli",
	MacDir:         "/Library/Application Support/GeminiCli",
	Output:         []string{"$DIR/tmp/*"},
	Skills:         []string{"$DIR/skills/*"},
	Logins:         []string{"$DIR/oauth_creds.json", "$DIR/gemini-credentials.json", "$DIR/mcp-oauth-tokens.json"},
	Keys:           []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
	CallChoosesDir: true,
}

// Copilot is GitHub's Copilot CLI.
var Copilot = Host{
	Name: "copilot", Title: "Copilot CLI",
	Folders: []Folder{{
		Name:      ".copilot",
		Guarded:   []string{"hooks", "config.json", "settings.json", "extensions", "installed-plugins"},
		Launchers: []string{"mcp-config.json", "lsp-config.json", "agents"},
	}, {
		Name: ".github", Shared: true,
		Guarded:   []string{"hooks", "copilot", "extensions"},
		Launchers: []string{"mcp.json", "lsp.json", "agents"},
	}},
	Dir:       Dir{Variable: "COPILOT_HOME", Default: ".copilot"},
	LinuxDir:  "/etc/github-copilot",
	MacDir:    "/etc/github-copilot",
	Launchers: []string{".mcp.json"},
	Output:    []string{"$DIR/session-state/*"},
	Skills:    []string{"$DIR/skills/*"},
	Logins:    []string{"$DIR/config.json", "$DIR/mcp-oauth-config"},
	Keys:      []string{"COPILOT_GITHUB_TOKEN", "COPILOT_PROVIDER_API_KEY", "COPILOT_PROVIDER_BEARER_TOKEN"},
}
