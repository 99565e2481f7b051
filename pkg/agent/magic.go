package agent

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"

	"github.com/wattpack/wattpack/pkg/apis"
)

// SendMagicPacket broadcasts one Wake-on-LAN packet: six 0xFF bytes, then the MAC sixteen
// times. It arrives only from a host's own network on the same segment.
func SendMagicPacket(target *apis.WakeOnLAN) error {
	mac, err := net.ParseMAC(target.MAC)
	if err != nil {
		return err
	}
	subnet, err := netip.ParsePrefix(target.Subnet)
	if err != nil {
		return err
	}
	if !subnet.Addr().Is4() {
		return fmt.Errorf("%s is not an IPv4 subnet", subnet)
	}
	broadcast := subnet.Addr().As4()
	binary.BigEndian.PutUint32(broadcast[:], binary.BigEndian.Uint32(broadcast[:])|^uint32(0)>>subnet.Bits())
	conn, err := net.DialUDP("udp4", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(netip.AddrFrom4(broadcast), cmp.Or(target.Port, 9))))
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Write(append(bytes.Repeat([]byte{0xFF}, 6), bytes.Repeat(mac, 16)...))
	return err
}
