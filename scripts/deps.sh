#!/bin/sh
# Installs what `make demo`, `make test`, `make bench` or `make lint` needs, on Debian or Ubuntu. Does nothing if it is all there.
set -eu

demo="xvfb libgl1 libgl1-mesa-dri godot3-server godot3-runner"
command -v npm >/dev/null || demo="$demo nodejs npm"
test="$demo fonts-dejavu-core fonts-wqy-microhei openssh-server openssh-client rsync avahi-daemon iproute2 util-linux x11-apps x11-utils xdotool supertux
	sway swaybg grim xwayland imagemagick kwin-wayland qtwayland5 libkf5service-bin neverball love squashfs-tools mangohud
	chromium gcc g++ libsdl2-dev x11-xkb-utils evtest udev seatd
	pipewire wireplumber gstreamer1.0-pipewire gstreamer1.0-tools
	gdb binutils bubblewrap gcc-mingw-w64-x86-64-win32 wine wine64 mono-mcs
	git git-lfs patchelf debian-archive-keyring curl time python3 qemu-system-x86 busybox-static cpio xz-utils kmod e2fsprogs systemd dbus libpam-systemd dbus-user-session"
command -v rustc >/dev/null || test="$test rustc"
bench="linux-perf wamerican pingus extremetuxracer teeworlds blobby armagetronad lincity-ng chromium-bsu openttd openttd-opengfx
	xmoto kobodeluxe lbreakouthd blockattack starfighter mrrescue
	fonts-liberation fonts-lato fonts-quicksand fonts-open-sans fonts-roboto-unhinted fonts-play fonts-oxygen fonts-freefont-ttf"
lint="shellcheck"
golangci=2.12.2 actionlint=1.7.12 ruff=0.16.9 ty=0.0.28

as_root() {
	if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

install_packages() {
	if ! command -v apt-get >/dev/null; then
		echo "This is not Debian or Ubuntu, so install the like of these yourself: $*" >&2
		return
	fi
	missing=""
	for package; do
		[ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing="$missing $package"
	done
	[ -n "$missing" ] || return 0
	echo "Installing$missing"
	# The tests start their own sshd and Avahi. Installing them must not open this machine to the network.
	if [ ! -e /usr/sbin/policy-rc.d ]; then
		trap 'as_root rm -f /usr/sbin/policy-rc.d' EXIT
		printf '#!/bin/sh\nexit 101\n' | as_root install -m 755 /dev/stdin /usr/sbin/policy-rc.d
	fi
	as_root apt-get update -qq
	# shellcheck disable=SC2086 # one word for each package
	as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
	for package in $missing; do
		case $package in
		openssh-server) units="ssh.service ssh.socket" ;;
		avahi-daemon) units="avahi-daemon.service avahi-daemon.socket" ;;
		*) continue ;;
		esac
		# shellcheck disable=SC2086 # one word for each unit
		as_root systemctl disable --quiet $units 2>/dev/null || true
	done
}

# conda-forge has the linters ready made; building them takes minutes.
install_linters() {
	tools="${XDG_CACHE_HOME:-$HOME/.cache}/deckhand-lint-$golangci-$actionlint-$ruff-$ty"
	if [ -x "$tools/bin/ty" ]; then
		:
	elif command -v micromamba >/dev/null; then
		micromamba create -y -q -p "$tools" -c conda-forge "golangci-lint=$golangci" "actionlint=$actionlint" "ruff=$ruff" "ty=$ty"
	else
		install_packages python3-venv
		python3 -m venv "$tools"
		GOBIN="$tools/bin" go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci"
		GOBIN="$tools/bin" go install "github.com/rhysd/actionlint/cmd/actionlint@v$actionlint"
		"$tools/bin/pip" install -q "ruff==$ruff" "ty==$ty"
	fi
	mkdir -p bin
	ln -sf "$tools/bin/golangci-lint" "$tools/bin/actionlint" "$tools/bin/ruff" "$tools/bin/ty" bin/
}

# shellcheck disable=SC2086 # one word for each package
case ${1:-} in
demo) install_packages $demo ;;
test) install_packages $test; "$(dirname "$0")/godot4.sh" ;;
bench) install_packages $bench ;;
lint) install_packages $lint; install_linters ;;
*) echo "usage: $0 demo|test|bench|lint" >&2; exit 2 ;;
esac
