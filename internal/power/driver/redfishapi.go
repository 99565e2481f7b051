package driver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/wattpack/wattpack/pkg/apis"
)

// maxPages ends a collection whose pages lead in a circle.
const maxPages = 16

// A redfishAPI makes the few requests that the driver needs. It uses basic authentication:
// sessions leak when we are killed, and controllers have few.
type redfishAPI struct {
	client             *http.Client
	address            string
	username, password string
}

// A redfishSystem holds only the fields that are used, so that no other can fail to decode.
type redfishSystem struct {
	ID         string `json:"Id"`
	UUID       string
	PowerState string
	Actions    struct {
		Reset struct {
			Target  string   `json:"target"`
			Allowed []string `json:"ResetType@Redfish.AllowableValues"`
		} `json:"#ComputerSystem.Reset"`
	}

	api  *redfishAPI
	etag string
}

type redfishLink struct {
	Path string `json:"@odata.id"`
}

// findSystem reads the system that a target names, or its only one.
func findSystem(ctx context.Context, target *apis.Redfish, secrets Secrets) (*redfishSystem, error) {
	password, err := secrets.text(target.PasswordKey)
	if err != nil {
		return nil, err
	}
	client, err := newClient(&target.Endpoint, secrets)
	if err != nil {
		return nil, err
	}
	address := strings.TrimSuffix(strings.TrimRight(target.URL, "/"), "/redfish/v1")
	api := &redfishAPI{client: client, address: address, username: target.Username, password: password}
	links, err := api.listSystems(ctx)
	if err != nil {
		return nil, err
	}
	return api.choose(ctx, links, target.System)
}

func (a *redfishAPI) listSystems(ctx context.Context) ([]redfishLink, error) {
	var root struct{ Systems redfishLink }
	if _, err := a.get(ctx, "/redfish/v1/", &root); err != nil {
		return nil, err
	}
	var links []redfishLink
	next := root.Systems.Path
	for pages := 0; next != ""; pages++ {
		if pages == maxPages {
			return nil, fmt.Errorf("its list of systems has more than %d pages", maxPages)
		}
		var page struct {
			Members []redfishLink
			Next    string `json:"Members@odata.nextLink"`
		}
		if _, err := a.get(ctx, next, &page); err != nil {
			return nil, err
		}
		links = append(links, page.Members...)
		next = page.Next
	}
	if len(links) == 0 {
		return nil, errors.New("it lists no systems; check the url")
	}
	return links, nil
}

// choose finds a named system even if another in its chassis does not answer.
func (a *redfishAPI) choose(ctx context.Context, links []redfishLink, id string) (*redfishSystem, error) {
	// A link usually ends in its system's Id. Reading that one first spares a slow controller the rest.
	if i := slices.IndexFunc(links, func(l redfishLink) bool { return path.Base(l.Path) == id }); i > 0 {
		links[0], links[i] = links[i], links[0]
	}
	var ids []string
	var failure error
	for _, link := range links {
		system := &redfishSystem{api: a}
		header, err := a.get(ctx, link.Path, system)
		if errors.Is(err, ErrDenied) {
			return nil, err
		}
		if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		system.etag = header.Get("ETag")
		isOnlyOne := id == "" && len(links) == 1
		isNamed := id != "" && system.ID == id
		if isOnlyOne || isNamed {
			return system, nil
		}
		ids = append(ids, system.ID)
	}
	slices.Sort(ids)
	return nil, cmp.Or(failure, fmt.Errorf("set system to one of %.40q", ids))
}

func (a *redfishAPI) get(ctx context.Context, link string, into any) (http.Header, error) {
	request, err := a.request(ctx, http.MethodGet, link, "")
	if err != nil {
		return nil, err
	}
	answer, header, err := fetch(a.client, request)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(answer, into); err != nil {
		return nil, fmt.Errorf("its answer is not Redfish: %w", err)
	}
	return header, nil
}

// request takes only a path, so that no link can lead the password to another host.
func (a *redfishAPI) request(ctx context.Context, method, link, body string) (*http.Request, error) {
	if !strings.HasPrefix(link, "/") {
		return nil, refused(fmt.Errorf("it gives %.80q where a path is needed", link))
	}
	request, err := http.NewRequestWithContext(ctx, method, a.address+link, strings.NewReader(body))
	if err != nil {
		return nil, refused(withoutURL(err))
	}
	request.Header.Set("Accept", "application/json")
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	if a.username != "" {
		request.SetBasicAuth(a.username, a.password)
	}
	return request, nil
}

// reset sends If-Match only to a controller that demands it. OpenBMC and iDRAC 10 compare it with
// the action's own ETag, which does not exist, and answer 412.
func (s *redfishSystem) reset(ctx context.Context, kind string) error {
	err := s.post(ctx, kind, "")
	if errors.Is(err, statusError(http.StatusPreconditionRequired)) && s.etag != "" {
		return s.post(ctx, kind, s.etag)
	}
	return err
}

func (s *redfishSystem) post(ctx context.Context, kind, etag string) error {
	request, err := s.api.request(ctx, http.MethodPost, s.Actions.Reset.Target, fmt.Sprintf(`{"ResetType":%q}`, kind))
	if err != nil {
		return err
	}
	if etag != "" {
		request.Header.Set("If-Match", etag)
	}
	return command(s.api.client, request)
}
