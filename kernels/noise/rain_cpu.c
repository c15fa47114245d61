#include "noise/rain.h"

#include <string.h>

void rain_draw(void *parameters, draw_stream *stream, tensor in)
{
    rain_parameters *drawn = parameters;
    drawn->seed = draw_bits(stream);
    drawn->number_of_drops = draw_int(stream, 1000, 1999);
    drawn->drop_height = min_int(draw_int(stream, 5, 19), in.height - 1);
    int width = (int)draw_uniform(stream, -5, 5);
    drawn->drop_width = max_int(min_int(width, in.width - 1), 1 - in.width);
}

void rain_reference(const operation_call *call)
{
    const rain_parameters given = *(const rain_parameters *)call->parameters;
    memcpy(call->out.values, call->in.values, tensor_bytes(call->in));
    for (int drop = 0; drop < given.number_of_drops; drop++) {
        int start = rain_drop_start(given, call->in, drop);
        for (int step = 0; step < rain_drop_length(given); step++) {
            int index = start + rain_drop_offset(given, call->in, step);
            for (int channel = 0; channel < call->in.channels; channel++)
                tensor_plane(call->out, 0, channel)[index] = RAIN_GRAY;
        }
    }
}
