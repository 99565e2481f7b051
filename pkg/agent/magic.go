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
	const defaultPort = 9
	destination := netip.AddrPortFrom(broadcastAddress(subnet), cmp.Or(target.Port, defaultPort))
	conn, err := net.DialUDP("udp4", nil, net.UDPAddrFromAddrPort(destination))
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = conn.Write(append(bytes.Repeat([]byte{0xFF}, 6), bytes.Repeat(mac, 16)...))
	return err
}

// broadcastAddress returns the last address of an IPv4 subnet.
func broadcastAddress(subnet netip.Prefix) netip.Addr {
	address := subnet.Addr().As4()
	hostBits := ^uint32(0) >> subnet.Bits()
	binary.BigEndian.PutUint32(address[:], binary.BigEndian.Uint32(address[:])|hostBits)
	return netip.AddrFrom4(address)
}
