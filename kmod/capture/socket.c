// SPDX-License-Identifier: GPL-2.0-only
/*
 * Describes a socket for a sample, without a lock or a reference. Every
 * function here is safe in any context.
 */
#include <linux/tcp.h>
#include <net/af_unix.h>
#include <net/tcp_states.h>

#include "compat/sock.h"
#include "capture/slab.h"
#include "capture/socket.h"

/* When the TCP socket @sk last sent data, or 0. */
static u64 kc_last_sent(const struct sock *sk)
{
	const struct tcp_sock *tcp = (const struct tcp_sock *)sk;
	u64 now = ktime_get_mono_fast_ns(), age;
	u32 segments, sent;

	if (!kc_slab_read(segments, tcp->data_segs_out) || !segments ||
	    !kc_slab_read(sent, tcp->lsndtime))
		return 0;
	age = (u64)((u32)jiffies - sent) * TICK_NSEC;
	return now - min(age, now);
}

static bool kc_read_address(struct kc_file *out, const struct sock *sk,
			    bool of_peer)
{
#if IS_ENABLED(CONFIG_IPV6)
	if (out->family == AF_INET6)
		return kc_slab_copy(out->address,
				    of_peer ? &sk->sk_v6_daddr :
					      &sk->sk_v6_rcv_saddr,
				    sizeof(struct in6_addr));
#endif
	return kc_slab_copy(out->address,
			    of_peer ? &sk->sk_daddr : &sk->sk_rcv_saddr,
			    sizeof(struct in_addr));
}

static bool kc_describe_inet(struct kc_file *out, const struct sock *sk,
			     short type)
{
	typeof(kc_protocol_word(sk)) protocol;
	__be16 peer_port;
	u32 backlog;

	if (!kc_slab_read(peer_port, sk->sk_dport) ||
	    !kc_slab_read(out->port, sk->sk_num) ||
	    !kc_slab_read(backlog, sk->sk_max_ack_backlog) ||
	    !kc_slab_read(protocol, kc_protocol_word(sk)))
		return false;
	if (!peer_port)
		return kc_read_address(out, sk, false);

	/*
	 * An accepted socket is a copy of its listener, so it has a backlog. A
	 * client's socket has none.
	 */
	out->role = backlog ? KC_SOCKET_ACCEPTED : KC_SOCKET_CONNECTED;
	out->port = ntohs(peer_port);
	if (type == SOCK_STREAM && kc_protocol_in(protocol) == IPPROTO_TCP)
		out->last_sent = kc_last_sent(sk);
	return kc_read_address(out, sk, true);
}

/* The name that a unix socket is bound to, and how many sockets share it. */
struct kc_unix_name {
	const struct unix_address *address;
	int users; /* 0 if there is no name */
};

static struct kc_unix_name kc_unix_name(const struct unix_sock *sock)
{
	struct kc_unix_name name = {};

	if (!sock || !kc_slab_read(name.address, sock->addr) || !name.address ||
	    !kc_slab_read(name.users, name.address->refcnt))
		name.users = 0;
	return name;
}

static bool kc_copy_unix_name(char *path, const struct unix_address *address)
{
	int length;

	if (!kc_slab_read(length, address->len))
		return false;
	length = clamp_t(int, length - sizeof(sa_family_t), 0, UNIX_PATH_MAX);
	if (!kc_slab_copy(path, address->name->sun_path, length))
		return false;
	path[length] = '\0';
	if (!path[0])
		while (length--)
			path[length] = path[length] ?: '@';
	return true;
}

/*
 * An accepted socket shares its listener's name. A client has no name, or one
 * of its own. So the end whose name has more users is the server's.
 */
static bool kc_describe_unix(struct kc_file *out, char *path,
			     const struct unix_sock *sock, short type)
{
	struct kc_unix_name own = kc_unix_name(sock), other;
	const struct unix_sock *peer, *peer_now;

	if (!kc_slab_read(peer, sock->peer))
		return false;
	other = kc_unix_name(peer);
	if (other.users <= (type == SOCK_DGRAM ? 0 : own.users)) {
		if (peer && type != SOCK_DGRAM && own.users > other.users)
			out->role = KC_SOCKET_ACCEPTED;
		return !own.users || kc_copy_unix_name(path, own.address);
	}

	out->role = KC_SOCKET_CONNECTED;
	if (!kc_copy_unix_name(path, other.address))
		return false;
	/* A datagram socket can reconnect, and so free the peer just read. */
	smp_rmb();
	return kc_slab_read(peer_now, sock->peer) && peer_now == peer;
}

bool kc_describe_socket(struct kc_file *out, char *path,
			const struct socket *socket)
{
	const struct sock *sk;
	short type;
	u8 state;

	*path = '\0';
	if (!kc_slab_read(sk, socket->sk) ||
	    !kc_slab_read(type, socket->type) ||
	    !kc_slab_read(out->family, sk->sk_family) ||
	    !kc_slab_read(state, sk->sk_state))
		return false;
	if (out->family != AF_UNIX && out->family != AF_INET &&
	    out->family != AF_INET6)
		return true;

	if (state == TCP_LISTEN)
		out->role = KC_SOCKET_LISTENING;
	if (out->family == AF_UNIX)
		return kc_describe_unix(out, path, (const struct unix_sock *)sk,
					type);
	return kc_describe_inet(out, sk, type);
}
