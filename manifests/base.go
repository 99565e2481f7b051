package manifests

import "embed"

// Base holds the files under base/, from which a cluster's install can be checked.
//
//go:embed base/*.yaml
var Base embed.FS
