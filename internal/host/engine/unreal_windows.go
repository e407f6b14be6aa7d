package engine

import "golang.org/x/sys/windows/registry"

// registeredUnreal is the folder of the source build with this id, or "".
func registeredUnreal(id string) string {
	key, err := registry.OpenKey(registry.CURRENT_USER,
		`Software\Epic Games\Unreal Engine\Builds`, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	root, _, _ := key.GetStringValue(id)
	return root
}
