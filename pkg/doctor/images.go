package doctor

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/wattpack/wattpack/pkg/live"
)

// listedImages is how many images, the largest, a kubelet reports by default.
const listedImages = 50

func checkImages(images []string, nodes []*v1.Node) (findings []Finding) {
	for _, image := range images {
		findings = append(findings, checkImage(image, nodes)...)
	}
	return findings
}

func checkImage(image string, nodes []*v1.Node) (findings []Finding) {
	if !strings.HasPrefix(image, "localhost/") {
		return []Finding{okf("nodes pull %s from its registry", image)}
	}
	var lacking, unsure []string
	for _, node := range nodes {
		listed := node.Status.Images
		switch {
		case node.Labels[v1.LabelOSStable] == "windows":
		case slices.ContainsFunc(listed, func(i v1.ContainerImage) bool { return slices.Contains(i.Names, image) }):
		case len(listed) == 0 || len(listed) >= listedImages:
			unsure = append(unsure, node.Name)
		default:
			lacking = append(lacking, node.Name)
		}
	}
	if len(lacking) > 0 {
		findings = append(findings, warning(fmt.Sprintf("%s is not on %s, so Wattpack cannot run there", image, live.Some(lacking)), importImage))
	}
	if len(unsure) > 0 {
		findings = append(findings, warning(
			fmt.Sprintf("cannot tell whether %s is on %s: a node lists at most %d images, and may list none", image, live.Some(unsure), listedImages),
			"look for it there with 'microk8s ctr images ls'; if it is missing, then "+importImage))
	}
	if len(findings) == 0 {
		return []Finding{okf("%s is on every node", image)}
	}
	return findings
}
