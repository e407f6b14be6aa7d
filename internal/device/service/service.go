//go:build linux

// Package service starts programs that outlive the login that asked for them.
//
// SteamOS kills a login's processes when it ends, whatever their session id, so
// where the user has a systemd each program becomes a transient service of it.
package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/godbus/dbus/v5"

	"deckhand/internal/fault"
)

// RuntimeDir is the user's runtime folder. Without PAM, a login does not name it.
func RuntimeDir() string {
	return cmp.Or(os.Getenv("XDG_RUNTIME_DIR"), fmt.Sprintf("/run/user/%d", os.Getuid()))
}

// inherited names the variables that a program gets from our environment.
const inherited = "HOME USER LOGNAME PATH LANG XDG_RUNTIME_DIR DISPLAY XAUTHORITY WAYLAND_DISPLAY"

// Start runs argv, whose program is an absolute path, with the basics of our environment plus env.
func Start(ctx context.Context, name string, argv, env []string) error {
	var basics []string
	for key := range strings.FieldsSeq(inherited) {
		if value, set := os.LookupEnv(key); set {
			basics = append(basics, key+"="+value)
		}
	}
	env = append(basics, env...)

	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	manager, err := dialManager(ctx)
	if err == nil {
		defer manager.Close()
		err = startUnit(ctx, manager, name, argv, env)
	}
	if noSystemd(err) {
		return startDetached(argv, env)
	}
	if err != nil {
		return fault.New(fault.NoAgent, "systemd would not start %s: %w", name, err).
			Fix("See what `systemctl --user status` says on that machine.")
	}
	return nil
}

func noSystemd(err error) bool {
	reply, _ := errors.AsType[dbus.Error](err)
	failed, _ := errors.AsType[*net.OpError](err)
	return failed != nil && failed.Op == "dial" ||
		reply.Name == "org.freedesktop.DBus.Error.ServiceUnknown" ||
		reply.Name == "org.freedesktop.DBus.Error.NameHasNoOwner"
}

// dialManager reaches systemd by the user's bus or, on a server without one, by its own socket.
func dialManager(ctx context.Context) (*dbus.Conn, error) {
	dial := func(socket string) (*dbus.Conn, error) {
		path := dbus.EscapeBusAddressValue(filepath.Join(RuntimeDir(), socket))
		conn, err := dbus.Dial("unix:path="+path, dbus.WithContext(ctx))
		if err != nil {
			return nil, err
		}
		return conn, conn.Auth([]dbus.Auth{dbus.AuthExternal(strconv.Itoa(os.Getuid()))})
	}
	if conn, err := dial("bus"); err == nil {
		return conn, conn.Hello()
	}
	return dial("systemd/private")
}

func startUnit(ctx context.Context, manager *dbus.Conn, name string, argv, env []string) error {
	type property struct {
		Name  string
		Value dbus.Variant
	}
	type command struct {
		Path          string
		Argv          []string
		IgnoreFailure bool
	}
	type unit struct {
		Name       string
		Properties []property
	}
	escaped := make([]string, len(argv))
	for i, arg := range argv {
		escaped[i] = strings.ReplaceAll(arg, "$", "$$") // systemd expands variables
	}
	properties := []property{
		{"Description", dbus.MakeVariant("deckhand " + name)},
		{"ExecStart", dbus.MakeVariant([]command{{Path: argv[0], Argv: escaped}})},
		{"Environment", dbus.MakeVariant(env)},
		{"CollectMode", dbus.MakeVariant("inactive-or-failed")},
	}
	return manager.Object("org.freedesktop.systemd1", "/org/freedesktop/systemd1").CallWithContext(ctx,
		"org.freedesktop.systemd1.Manager.StartTransientUnit", dbus.FlagNoAutoStart,
		fmt.Sprintf("deckhand-%s-%.8s.service", name, rand.Text()), "fail", properties, []unit{}).Err
}

func startDetached(argv, env []string) error {
	cmd := &exec.Cmd{Path: argv[0], Args: argv, Env: env, Dir: "/", SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }()
	return nil
}
