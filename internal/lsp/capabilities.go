package lsp

import (
	"context"
	"os"
	"slices"
	"strings"

	"go.lsp.dev/uri"
)

// capabilities says what Vise understands. It offers no position encoding, so all servers use UTF-16.
func capabilities() object {
	dynamic := object{"dynamicRegistration": true}
	return object{
		"window": object{"workDoneProgress": true},
		"workspace": object{
			"configuration": true, "workspaceFolders": true, "didChangeWatchedFiles": dynamic,
			"applyEdit": true, "executeCommand": object{}, "fileOperations": object{"willRename": true},
			"workspaceEdit": object{"documentChanges": true, "resourceOperations": []string{"create", "rename", "delete"}},
		},
		"textDocument": object{
			"synchronization":    object{"didSave": true},
			"documentSymbol":     object{"hierarchicalDocumentSymbolSupport": true},
			"hover":              object{"contentFormat": []string{"plaintext"}},
			"publishDiagnostics": object{"versionSupport": true, "dataSupport": true},
			"diagnostic":         dynamic,
			"callHierarchy":      object{},
			"implementation":     object{},
			"formatting":         object{},
			"rangeFormatting":    object{},
			"rename":             object{"prepareSupport": true},
			"codeAction": object{
				"isPreferredSupport": true, "disabledSupport": true, "dataSupport": true,
				"resolveSupport": object{"properties": []string{"edit"}},
				"codeActionLiteralSupport": object{"codeActionKind": object{
					"valueSet": []string{"quickfix", "refactor", "source", "source.organizeImports", "source.fixAll"},
				}},
			},
		},
		"experimental": object{"serverStatusNotification": true},
	}
}

// Initialize performs the handshake.
func (c *Client) Initialize(ctx context.Context) error {
	var reply struct{ Capabilities map[string]any }
	params := object{
		"processId":        os.Getpid(),
		"clientInfo":       object{"name": "vise"},
		"rootUri":          uri.File(c.options.Root),
		"workspaceFolders": c.folders(),
		"capabilities":     capabilities(),
	}
	if len(c.options.Init) > 0 {
		params["initializationOptions"] = c.options.Init
	}
	if err := c.call(ctx, "initialize", params, &reply); err != nil {
		return err
	}
	c.capabilities = reply.Capabilities
	if err := c.notify("initialized", object{}); err != nil {
		return err
	}
	// Some servers, pyright among them, do not load a project until they hear of settings.
	return c.notify("workspace/didChangeConfiguration", object{"settings": c.options.Settings})
}

// OffersAction reports whether the server may have code actions of a kind.
func (c *Client) OffersAction(kind string) bool {
	provider, _ := c.capabilities["codeActionProvider"].(map[string]any)
	kinds, listed := provider["codeActionKinds"].([]any)
	return !listed && c.Offers("codeActionProvider") || slices.ContainsFunc(kinds, func(offered any) bool {
		name, _ := offered.(string)
		return strings.HasPrefix(name, kind) || name == "source"
	})
}

// Offers reports whether the server has a capability, such as "implementationProvider". Further
// keys lead into it, as in "workspace", "fileOperations", "willRename".
func (c *Client) Offers(keys ...string) bool {
	var offer any = c.capabilities
	for _, key := range keys {
		section, _ := offer.(map[string]any)
		offer = section[key]
	}
	return offer != nil && offer != false
}
