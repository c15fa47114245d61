#include "core/formats/xml.h"

#include "core/formats/plain_text.h"

#include <expat.h>
#include <string.h>

enum { MOST_DEPTH = 64, MOST_TEXT_BYTES = 400 };

typedef struct {
    XML_Parser parser;
    const kp_xml_handlers *handlers;
    kp_error *err;
    kp_status status;
    bool has_stopped;
    size_t depth, end;
    char text[MOST_TEXT_BYTES + 1];
    size_t text_size;
} xml_reader;

static void stop(xml_reader *xml)
{
    xml->has_stopped = true;
    xml->end =
        (size_t)XML_GetCurrentByteIndex(xml->parser) + (size_t)XML_GetCurrentByteCount(xml->parser);
    XML_StopParser(xml->parser, XML_FALSE);
}

static void on_open(void *given, const char *element, const char **attributes)
{
    xml_reader *xml = given;
    xml->text_size = 0;
    xml->status = ++xml->depth > MOST_DEPTH
                      ? kp_fail(xml->err, KP_INVALID, "XML is nested more than %d deep", MOST_DEPTH)
                      : xml->handlers->open(xml->handlers->context, element, attributes);
    if (xml->status != KP_OK)
        stop(xml);
}

static void on_close(void *given, const char *element)
{
    xml_reader *xml = given;
    if (xml->has_stopped) /* expat still closes an empty element. */
        return;
    xml->text_size -= xml->text_size && xml->text[xml->text_size - 1] == ' ';
    xml->text[xml->text_size] = '\0';
    xml->text_size = 0;
    xml->status = xml->handlers->close(xml->handlers->context, element, xml->text);
    if (xml->status != KP_OK || --xml->depth == 0)
        stop(xml);
}

static void on_text(void *given, const char *text, int size)
{
    xml_reader *xml = given;
    for (int i = 0; i < size && xml->text_size < MOST_TEXT_BYTES; i++) {
        if (!strchr(" \t\n", text[i]))
            xml->text[xml->text_size++] = text[i];
        else if (xml->text_size && xml->text[xml->text_size - 1] != ' ')
            xml->text[xml->text_size++] = ' ';
    }
}

kp_status kp_xml_read(bool *out_is_cut, size_t *offset, kp_str text,
                      const kp_xml_handlers *handlers, kp_error *err)
{
    *out_is_cut = false;
    const char *declaration = memmem(text.data, *offset, "<!DOCTYPE", strlen("<!DOCTYPE"));
    if (declaration)
        return kp_fail(err, KP_INVALID,
                       "line %zu: XML with a DOCTYPE is not read, as that can define entities",
                       kp_line_at(text, (size_t)(declaration - text.data)));
    xml_reader xml = {XML_ParserCreate("UTF-8"), handlers, .err = err};
    if (!xml.parser)
        return kp_fail(err, KP_FAILED, "there is no memory for an XML parser");
    XML_SetUserData(xml.parser, &xml);
    XML_SetElementHandler(xml.parser, on_open, on_close);
    XML_SetCharacterDataHandler(xml.parser, on_text);
    XML_Parse(xml.parser, text.data + *offset, (int)(text.size - *offset), XML_TRUE);
    enum XML_Error flaw = XML_GetErrorCode(xml.parser);
    size_t line = kp_line_at(text, *offset) + XML_GetCurrentLineNumber(xml.parser) - 1;
    XML_ParserFree(xml.parser);

    *offset += xml.end;
    if (xml.has_stopped)
        return xml.status == KP_OK ? KP_OK : kp_context(err, xml.status, "line %zu", line);
    *out_is_cut = flaw == XML_ERROR_NO_ELEMENTS || flaw == XML_ERROR_UNCLOSED_TOKEN;
    if (*out_is_cut)
        return kp_fail(err, KP_INVALID, "line %zu: the XML is cut short", line);
    return kp_fail(err, KP_INVALID, "line %zu: this is not valid XML: %s", line,
                   XML_ErrorString(flaw));
}

const char *kp_xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (kp_equal(*attributes, name))
            return attributes[1];
    return NULL;
}
