//go:build linux

package gamescope

// The interfaces, and the opcodes of their requests and events, from gamescope's protocol files.
const (
	controlInterface = "gamescope_control"

	controlTakeScreenshot = 2
	controlRequestStats   = 6

	controlFeature         = 0
	controlDisplayInfo     = 1
	controlScreenshotTaken = 2
	controlStats           = 3

	screenshotVersion = 3 // SteamOS 3.6
	statsVersion      = 6 // gamescope 3.16.14.2, in later releases of SteamOS 3.7

	featurePerformanceQuery = 7

	basePlaneOnly = 1
	allRealLayers = 2
)

const (
	managerInterface = "gamescope_input_method_manager"
	managerCreate    = 1

	methodCommit    = 1
	methodSetString = 2
	methodSetAction = 3
	methodMotion    = 4
	methodWarp      = 5
	methodWheel     = 6
	methodButton    = 7

	methodDone = 1

	pointerVersion = 3 // SteamOS 3.6

	actionSubmit = 1
	wheelNotch   = 120
)

const (
	consoleInterface = "gamescope_private"
	consoleExecute   = 1
	consoleLog       = 0
)

// Wayland's own seat.
const (
	seatVersion     = 3
	keyboardRelease = 0
)
