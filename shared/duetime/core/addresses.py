"""Which network addresses a tenant's URL may reach."""

from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")


def is_public(text: str) -> bool:
    """Raises ValueError if the text is a name and not an address."""
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(str(inner))
        if address not in _GLOBAL_UNICAST:
            return False
    return address.is_global and not address.is_multicast


def is_plainly_private(host: str) -> bool:
    """What can be told without a look-up. The real guard stands where the socket is opened."""
    try:
        return not is_public(host)
    except ValueError:
        return f".{host}".rstrip(".").endswith(".localhost")
