version: "2"

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - misspell
    - nilerr
    - nolintlint
    - unconvert
    - unparam
  settings:
    staticcheck:
      # The defaults, and a comment on each package. ST1005 is off because an error here is
      # an answer's own sentence, such as "Access denied".
      checks: [all, -ST1003, -ST1005, -ST1020, -ST1021, -ST1022, -QF1008]
    nolintlint:
      require-explanation: true
      require-specific: true
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(os\.StartProcess|syscall\.(ForkExec|StartProcess|Exec))$
          msg: only proc starts children
    depguard:
      rules:
        children:
          files: ["!$test", "!**/internal/proc/**", "!**/internal/visetest/**"]
          deny:
            - { pkg: os/exec, desc: only proc starts children }
        mcp:
          files: ["!$test", "!**/internal/{demo,mcpserver,visetest}/**", "!**/internal/live/link.go", "!**/apphost/**"]
          deny:
            - { pkg: github.com/modelcontextprotocol, desc: only the ways in and the link to an app speak MCP }
        harness:
          files: ["!$test"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/visetest, desc: it is for tests }

        # Imports point down this list. Each rule names a layer, and keeps every package that is not
        # in it or above it from importing it.
        cli:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/cli, desc: imports point down }
        panel:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/panel, desc: imports point down }
        claude:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/claude, desc: imports point down }
            - { pkg: github.com/vise-ide/vise/internal/demo, desc: imports point down }
            - { pkg: github.com/vise-ide/vise/internal/manual, desc: imports point down }
            - { pkg: github.com/vise-ide/vise/internal/mcpserver, desc: imports point down }
            - { pkg: github.com/vise-ide/vise/internal/setup, desc: imports point down }
        daemon:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/daemon, desc: imports point down }
        dialect:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/dialect, desc: imports point down }
        tools:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect,tools}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/tools, desc: imports point down }
        dispatch:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect,tools,dispatch}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/dispatch, desc: imports point down }
        workspace:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect,tools,dispatch,workspace}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/workspace, desc: imports point down }
        live:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect,tools,dispatch,workspace,live,render}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/live, desc: imports point down }
            - { pkg: github.com/vise-ide/vise/internal/render, desc: imports point down }
        ui:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect,tools,dispatch,workspace,live,render,ui}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/ui, desc: imports point down }
        profile:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect,tools,dispatch,workspace,live,render,ui,profile}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/profile, desc: imports point down }
        debug:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect,tools,dispatch,workspace,live,render,ui,profile,debug}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/debug, desc: imports point down }
        console:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect,tools,dispatch,workspace,live,render,ui,profile,debug,console,display}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/console, desc: imports point down }
            - { pkg: github.com/vise-ide/vise/internal/display, desc: imports point down }
        project:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect,tools,dispatch,workspace,live,render,ui,profile,debug,console,display,project}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/project, desc: imports point down }
        edit:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect,tools,dispatch,workspace,live,render,ui,profile,debug,console,display,project,edit}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/edit, desc: imports point down }
        code:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect,tools,dispatch,workspace,live,render,ui,profile,debug,console,display,project,edit,code,review}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/code, desc: imports point down }
            - { pkg: github.com/vise-ide/vise/internal/review, desc: imports point down }
        problems:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect,tools,dispatch,workspace,live,render,ui,profile,debug,console,display,project,edit,code,review,problems,vscode,config,nodedebug,sourcemaps}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/problems, desc: imports point down }
            - { pkg: github.com/vise-ide/vise/internal/vscode, desc: imports point down }
            - { pkg: github.com/vise-ide/vise/internal/config, desc: imports point down }
            - { pkg: github.com/vise-ide/vise/internal/nodedebug, desc: imports point down }
            - { pkg: github.com/vise-ide/vise/internal/sourcemaps, desc: imports point down }
        files:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect,tools,dispatch,workspace,live,render,ui,profile,debug,console,display,project,edit,code,review,problems,vscode,config,nodedebug,sourcemaps,files}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/files, desc: imports point down }
        lsp:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect,tools,dispatch,workspace,live,render,ui,profile,debug,console,display,project,edit,code,review,problems,vscode,config,nodedebug,sourcemaps,files,lsp,dap,cdp,x11}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/lsp, desc: imports point down }
            - { pkg: github.com/vise-ide/vise/internal/dap, desc: imports point down }
            - { pkg: github.com/vise-ide/vise/internal/cdp, desc: imports point down }
            - { pkg: github.com/vise-ide/vise/internal/x11, desc: imports point down }
        backend:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect,tools,dispatch,workspace,live,render,ui,profile,debug,console,display,project,edit,code,review,problems,vscode,config,nodedebug,sourcemaps,files,lsp,dap,cdp,x11,backend}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/backend, desc: imports point down }
        job:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect,tools,dispatch,workspace,live,render,ui,profile,debug,console,display,project,edit,code,review,problems,vscode,config,nodedebug,sourcemaps,files,lsp,dap,cdp,x11,backend,job}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/job, desc: imports point down }
        proc:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect,tools,dispatch,workspace,live,render,ui,profile,debug,console,display,project,edit,code,review,problems,vscode,config,nodedebug,sourcemaps,files,lsp,dap,cdp,x11,backend,job,proc,running}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/proc, desc: imports point down }
            - { pkg: github.com/vise-ide/vise/internal/running, desc: imports point down }
        roots:
          files: ["**/internal/**", "!$test", "!**/internal/{visetest,cli,panel,claude,demo,manual,mcpserver,setup,daemon,dialect,tools,dispatch,workspace,live,render,ui,profile,debug,console,display,project,edit,code,review,problems,vscode,config,nodedebug,sourcemaps,files,lsp,dap,cdp,x11,backend,job,proc,running,roots}/**"]
          deny:
            - { pkg: github.com/vise-ide/vise/internal/roots, desc: imports point down }
  exclusions:
    presets: [std-error-handling]
    rules:
      - { path: internal/proc/, linters: [forbidigo] }

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
