package redact_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"deckhand/internal/fault"
	"deckhand/internal/redact"
)

func TestSecretArgumentsAreHidden(t *testing.T) {
	// Arguments are separated by |, and § stands for the secret.
	for _, line := range []string{
		"--token=§|--level=3", "--token|§|map1", "-password|§", "KEY=§", "+rcon_password|§|+map|dust", "+rcon_password §",
		"--apiKey=§", "-AUTH_PASSWORD=§", "DB_PASS=§", "--env=SECRET_KEY_BASE=§", "/password:§", "-login|§|§",
		"-ini:Engine:[Online]:ClientSecret=§", "Lobby?Password=§?listen", "--url=https://host/a?n=1&key=§&m=2",
		`--config={"token": "§", "level": 3}`, "--header|Authorization: §",
	} {
		for _, secret := range []string{"hunter2", "-Xy9k", "two words", "aGk=", "pä$$:/@"} {
			args := strings.Split(strings.ReplaceAll(line, "§", secret), "|")
			want := strings.Split(strings.ReplaceAll(line, "§", "<redacted>"), "|")
			got := redact.Args(args)
			if !slices.Equal(got, want) || !slices.Equal(redact.Args(got), want) {
				t.Errorf("%q became %q", args, got)
			}
			if got := (redact.Secrets{}).WithArgs(args...).Text("got " + secret + "."); got != "got <redacted>." {
				t.Errorf("with %q, a log has %q", args, got)
			}
		}
	}
	for arg, want := range map[string]string{
		"--server=wss://me:p@ss@host:1/x":        "--server=wss://<redacted>@host:1/x",
		"wss://me:ab/cd+ef@host/x":               "wss://<redacted>@host/x",
		"https://0123456789abcdef@host/1":        "https://<redacted>@host/1",
		"ghp_" + strings.Repeat("a1", 18):        "<redacted>",
		"--as=eyJhbGciOiJFZERTQSJ9.e30.c2ln":     "--as=<redacted>",
		"https://discord.com/api/webhooks/1/a-b": "https://discord.com<redacted>",
	} {
		if got := redact.Args([]string{arg})[0]; got != want {
			t.Errorf("%q became %q", arg, got)
		}
	}
}

func TestHarmlessArgumentsStay(t *testing.T) {
	args := []string{
		"--level=3", "--seed", "42", "--map", "secret", "cave", "--monkey=bob", "--key-layout=azerty", "--bypass=fog",
		"--token-file=/run/t", "--secret-level=3", "--auth=off", "--no-auth", "map1", "--use-token", "--windowed", "-ResX=1280",
		"res://levels/secret.tscn", "http://host:80/a@b?n=1", "ssh://git@host/x", "--author=me", "--password=", "",
	}
	if got := redact.Args(args); !slices.Equal(got, args) {
		t.Errorf("got %q", got)
	}
}

func TestSecretsAreHiddenHoweverTheyArePrinted(t *testing.T) {
	secrets := redact.Secrets{}.WithArgs("--pin=42", "--pass=test", `--token=a "b"&c`, "db://me:hunter2@host").WithEnv(map[string]string{
		"API_TOKEN": "0123456789abcdefghij", "SIGNING_KEY": "first line\nsecond line", "LEVEL": "forest", "USE_AUTH": "true",
	})
	for text, want := range map[string]string{
		"--pin=42 at 42 fps":              "--<redacted> at 42 fps",
		"test is the latest":              "<redacted> is the latest",
		`"a \"b\"&c" ?t=a+%22b%22%26c`:    `"<redacted>" ?t=<redacted>`,
		"?t=a%20%22b%22%26c, a%20\"b\"&c": "?t=<redacted>, <redacted>",
		"pw=hunter2 for me":               "pw=<redacted> for me",
		"cut at 0123456789abcd…":          "cut at <redacted>…",
		"> second line":                   "> <redacted>",
		"forest is true":                  "forest is true",
	} {
		if got := secrets.Text(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
	err := secrets.Error(fault.New(fault.LaunchFailed, "hunter2: %w", context.Canceled))
	if err.Error() != "<redacted>: context canceled" || !fault.Is(err, fault.LaunchFailed) || !errors.Is(err, context.Canceled) {
		t.Errorf("got %#v", err)
	}
}
