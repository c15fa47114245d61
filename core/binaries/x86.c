#include "core/binaries/x86.h"

#include "core/binaries/scan.h"

#include <string.h>

/* What follows each opcode, with a row for each first digit:
 *   .  nothing          m  a ModRM byte           x  it is no instruction
 *   b  1 byte           B  ModRM and 1 byte       g  ModRM, and for `test` 1 byte
 *   z  2 or 4 bytes     Z  ModRM and 2 or 4       G  ModRM, and for `test` 2 or 4
 *   w  2 bytes          e  3 bytes                v  2, 4 or 8 bytes          o  8 bytes
 *   j  a distance of 1 byte                       J  a distance of 4 */
static const char plain_forms[16][17] = {
    "mmmmbzxxmmmmbzxx", "mmmmbzxxmmmmbzxx", "mmmmbzxxmmmmbzxx", "mmmmbzxxmmmmbzxx",
    "xxxxxxxxxxxxxxxx", "................", "xxxmxxxxzZbB....", "jjjjjjjjjjjjjjjj",
    "BZxBmmmmmmmmmmmm", "..........x.....", "oooo....bz......", "bbbbbbbbvvvvvvvv",
    "BBw.xxBZe.w..bx.", "mmmmxxx.mmmmmmmm", "jjjjbbbbJJxj....", "x.xx..gG......mm"};
static const char forms_after_0f[16][17] = {
    "mmmmx.....x.xm.B", "mmmmmmmmmmmmmmmm", "mmmmxxxxmmmmmmmm", "......x.xxxxxxxx",
    "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "BBBBmmm.mmxxmmmm",
    "JJJJJJJJJJJJJJJJ", "mmmmmmmmmmmmmmmm", "...mBmxx...mBmmm", "mmmmmmmmmmBmmmmm",
    "mmBmBBBm........", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm", "mmmmmmmmmmmmmmmm"};

enum { LONGEST_BYTES = 15, MAP_PLAIN = 0, MAP_0F = 1, MAP_0F38 = 2, MAP_0F3A = 3 };
/* As VEX numbers them. */
enum { PREFIX_66 = 1, PREFIX_F3 = 2, PREFIX_F2 = 3 };

typedef struct {
    unsigned map, code, prefix, vector_bytes;
    bool is_wide, is_narrow, broadcasts;
} opcode;

static bool is_among(unsigned byte, const char *bytes)
{
    return byte && strchr(bytes, (int)byte);
}

/* Reads what selects the opcode's map: nothing, 0F and its kin, VEX or EVEX. Gives its size. */
static size_t read_escape(opcode *op, const uint8_t *at)
{
    if (*at == 0x0f) {
        op->map = at[1] == 0x38 ? MAP_0F38 : at[1] == 0x3a ? MAP_0F3A : MAP_0F;
        return op->map == MAP_0F ? 1 : 2;
    }
    if (!is_among(*at, "\xc5\xc4\x62"))
        return 0;
    bool is_short = *at == 0xc5, is_evex = *at == 0x62;
    unsigned fields = at[is_short ? 1 : 2];
    op->map = is_short ? MAP_0F : at[1] & 7;
    op->prefix = fields & 3;
    op->is_wide = !is_short && fields >> 7;
    op->vector_bytes = 16u << (is_evex ? at[3] >> 5 & 3 : fields >> 2 & 1);
    op->broadcasts = is_evex && at[3] & 0x10;
    return is_short ? 2 : is_evex ? 4 : 3;
}

/* Gives the size up to the opcode's end. */
static size_t read_opcode(opcode *out, const uint8_t *bytes)
{
    *out = (opcode){.vector_bytes = 16};
    size_t at = 0;
    for (;
         bytes[at] >> 4 == 4 || is_among(bytes[at], "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3");
         at++) {
        out->is_wide = bytes[at] >> 3 == 9;
        out->is_narrow |= bytes[at] == 0x66;
        if (bytes[at] == 0xf2 || bytes[at] == 0xf3)
            out->prefix = bytes[at] == 0xf2 ? PREFIX_F2 : PREFIX_F3;
    }
    if (!out->prefix && out->is_narrow)
        out->prefix = PREFIX_66;
    at += read_escape(out, bytes + at);
    out->code = bytes[at];
    return at + 1;
}

static char form_of(const opcode *op)
{
    if (op->map > MAP_0F)
        return op->map == MAP_0F3A ? 'B' : is_among(op->map, "\2\5\6") ? 'm' : 'x';
    return (op->map == MAP_0F ? forms_after_0f : plain_forms)[op->code >> 4][op->code & 15];
}

static size_t immediate_bytes(const opcode *op, char form, unsigned operation)
{
    size_t usual = op->is_narrow && !op->is_wide ? 2 : 4;
    bool is_test = operation < 2;
    if (strchr("bBj", form) || (form == 'g' && is_test))
        return 1;
    if (strchr("zZ", form) || (form == 'G' && is_test))
        return usual;
    if (form == 'v')
        return op->is_wide ? 8 : usual;
    return form == 'w' ? 2 : form == 'e' ? 3 : form == 'J' ? 4 : form == 'o' ? 8 : 0;
}

/* It knows the usual ways to load one number. All else counts as a whole vector. */
static size_t access_bytes(const opcode *op)
{
    unsigned code = op->code;
    size_t word = op->is_wide ? 8 : 4;
    if (op->map == MAP_PLAIN) {
        bool is_lea = code == 0x8d, is_x87 = code >> 3 == 0xd8 >> 3;
        return is_lea ? 0 : is_x87 ? 10 : code == 0xff ? 8 : word;
    }
    bool is_scalar_fma = code >= 0x99 && code <= 0xbf && (code & 9) == 9;
    if (op->broadcasts || (op->map == MAP_0F38 && is_scalar_fma))
        return word;
    if (op->map == MAP_0F38 && is_among(code, "\x18\x19\x58\x59"))
        return code & 1 ? 8 : 4;
    if (op->map != MAP_0F)
        return op->vector_bytes;
    if (op->prefix >= PREFIX_F3 && is_among(code, "\x10\x51\x58\x59\x5a\x5c\x5d\x5e\x5f\xc2"))
        return op->prefix == PREFIX_F3 ? 4 : 8;
    if (is_among(code, "\x2e\x2f"))
        return op->prefix == PREFIX_66 ? 8 : 4;
    if (is_among(code, "\x6e\xaf\xb6\xb7\xbe\xbf"))
        return word;
    return op->vector_bytes == 16 && is_among(code, "\x7e") ? 8 : op->vector_bytes;
}

/* Reads the ModRM byte at `out->size`, and the rest of the address that it starts. */
static void read_operand(kp_instruction *out, const opcode *op, const uint8_t *bytes)
{
    unsigned mode = bytes[out->size] >> 6, base = bytes[out->size] & 7;
    out->size++;
    if (mode == 0 && base == 5) {
        out->distance_at = out->size;
        out->distance_bytes = 4;
        out->access_bytes = access_bytes(op);
    }
    if (mode != 3 && base == 4)
        base = bytes[out->size++] & 7;
    out->size += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
}

bool kp_x86_decode(kp_instruction *out, kp_str code)
{
    /* The zeros after the copy end any run of prefixes, and spare a check at each step. */
    uint8_t bytes[2 * LONGEST_BYTES] = {0};
    size_t known = code.size < LONGEST_BYTES ? code.size : LONGEST_BYTES;
    if (known)
        memcpy(bytes, code.data, known);
    opcode op;
    *out = (kp_instruction){.size = read_opcode(&op, bytes)};
    char form = form_of(&op);
    unsigned operation = bytes[out->size] >> 3 & 7;
    if (strchr("mBZgG", form))
        read_operand(out, &op, bytes);
    size_t immediate = immediate_bytes(&op, form, operation);
    if (form == 'j' || form == 'J') {
        out->distance_at = out->size;
        out->distance_bytes = immediate;
        out->is_branch = true;
    }
    if (immediate == 8)
        out->wide_immediate = kp_uint_at(code, out->size, 8);
    out->size += immediate;
    uint64_t distance = kp_uint_at(code, out->distance_at, out->distance_bytes);
    out->distance = out->distance_bytes == 1 ? (int8_t)distance : (int32_t)distance;
    out->is_branch |= op.map == MAP_PLAIN && op.code == 0xff && (operation == 2 || operation == 4);
    out->is_padding = op.map == MAP_PLAIN ? is_among(op.code, "\x90\xcc") || !(op.code | bytes[1])
                                          : op.map == MAP_0F && op.code == 0x1f;
    return form != 'x' && out->size <= known;
}
