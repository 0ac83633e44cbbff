/* The secret that a sampler and its workers share, so that nobody else gets or sends timeslices.
 *
 * It is the variable CBM_SHARE_KEY, or else the user's file cbm/share.key in ~/.config, which is
 * made on first use. Either holds 64 hexadecimal digits.
 *
 * The secret is the private CURVE key of the sampler. A client must already know the matching
 * "public" key to form its first message, and that key never travels. As only holders of the secret
 * can work it out, CURVE authenticates both sides without a list of clients. */
#ifndef CBM_UNPACKER_NETWORK_SHARE_KEY_H
#define CBM_UNPACKER_NETWORK_SHARE_KEY_H

#include "unpacker/network/channel.h"

/* Call it before the channel listens or connects. A socket file is left to its permissions. */
int share_key_protect(const struct channel *channel, bool is_sampler, struct error *error);

#endif
