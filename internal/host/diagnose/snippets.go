package diagnose

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"deckhand/internal/api"
	"deckhand/internal/fault"
	"deckhand/internal/host/session"
	"deckhand/internal/progress"
	"deckhand/internal/spelling"
)

//go:embed snippets/*.js
var scripts embed.FS

// AppUse says whether a snippet takes an app id.
type AppUse string

// The uses of an app id.
const (
	NoApp       AppUse = "none"
	OptionalApp AppUse = "optional"
	RequiredApp AppUse = "required"
)

// Snippet is a ready-made script.
type Snippet struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
	Changes bool   `json:"changes"` // it has Steam do something, which is never to delete
	App     AppUse `json:"appid"`
}

// Snippets lists them, those that only look first.
var Snippets = []Snippet{
	{"downloads", "the download queue, and why any of it is stalled", false, NoApp},
	{"login", "whether Steam is signed in and connected", false, NoApp},
	{"library", "library folders, their space and their largest games", false, NoApp},
	{"running", "the games that are running", false, NoApp},
	{"launches", "launches under way, and the step at which each waits", false, NoApp},
	{"client_info", "the versions and channels of Steam and the system", false, NoApp},
	{"features", "which of the calls that these snippets use this Steam has", false, NoApp},
	{"refresh_library", "look for library folders again, as on a card just inserted", true, NoApp},
	{"check_updates", "check for updates of Steam and the system", true, NoApp},
	{"resume_downloads", "resume one app's download, or all", true, OptionalApp},
	{"verify_game", "check an app's files, which replaces those that differ", true, RequiredApp},
}

// findSnippet also takes a name in capitals or with hyphens.
func findSnippet(name string) (Snippet, error) {
	var names []string
	for _, snippet := range Snippets {
		if snippet.Name == strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_") {
			return snippet, nil
		}
		names = append(names, snippet.Name)
	}
	unknown := fault.New(fault.Usage, "there is no snippet called %.100q", name)
	if nearest, likely := spelling.Nearest(name, names); likely {
		return Snippet{}, unknown.Fix("Did you mean %s?", nearest)
	}
	return Snippet{}, unknown.Fix("Choose one of %s.", strings.Join(names, ", "))
}

// SnippetRequest names a snippet, and the app that it is for.
type SnippetRequest struct {
	Name  string
	AppID uint32
}

// snippetLimit is more than any snippet's own waits add up to.
const snippetLimit = 40 * time.Second

// RunSnippet gives a JSON object. One that changes something reads the state again, and fails if nothing came of it.
func RunSnippet(
	ctx context.Context, deck *session.Session, request SnippetRequest, report progress.Func,
) (json.RawMessage, error) {
	snippet, err := findSnippet(request.Name)
	switch {
	case err != nil:
		return nil, err
	case snippet.App == RequiredApp && request.AppID == 0:
		return nil, fault.New(fault.Usage, "%s needs an app id", snippet.Name).
			Fix("`deckhand context` and the library snippet show them.")
	case snippet.App == NoApp && request.AppID != 0:
		return nil, fault.New(fault.Usage, "%s takes no app id", snippet.Name).Fix("Leave it out.")
	}
	script := []byte("(async () => {\n")
	for _, name := range []string{"steam", "look", "act"} {
		source, _ := scripts.ReadFile("snippets/" + name + ".js")
		script = append(script, source...)
	}
	script = fmt.Appendf(script, "return attempt(() => %s(%d));\n})()", snippet.Name, request.AppID)
	value, err := Eval(ctx, deck, api.EvalRequest{Expression: string(script), Limit: snippetLimit}, report)
	if err != nil {
		return nil, err
	}
	var outcome struct {
		Result  json.RawMessage
		Failure *fault.Error
	}
	if err := json.Unmarshal(value.Value, &outcome); err != nil {
		return nil, err
	}
	if outcome.Failure != nil {
		return nil, outcome.Failure
	}
	if value.Truncated {
		report.Warnf("The answer is too long, and its end is left out.")
	}
	return outcome.Result, nil
}
