//! The encodings that Ruby knows, in the order of `Encoding.list`.

use super::ByteOrder::{Big, Little};
use super::Scheme::{self, *};

/// The names of each, with a space between them, and how it makes characters of bytes.
#[rustfmt::skip]
pub(super) static ENCODINGS: [(&str, Scheme); 103] = [
    ("ASCII-8BIT BINARY", Byte), ("UTF-8 CP65001", Utf8), ("US-ASCII ASCII ANSI_X3.4-1968 646", Ascii),
    ("UTF-16BE UCS-2BE", Utf16(Big)), ("UTF-16LE", Utf16(Little)), ("UTF-32BE UCS-4BE", Utf32(Big)),
    ("UTF-32LE UCS-4LE", Utf32(Little)), ("UTF-16", Dummy), ("UTF-32", Dummy), ("UTF8-MAC UTF-8-MAC UTF-8-HFS", Utf8),
    ("EUC-JP eucJP", EucJp), ("Windows-31J CP932 csWindows31J SJIS PCK", ShiftJis), ("Big5", Big5),
    ("Big5-HKSCS Big5-HKSCS:2008", Big5), ("Big5-UAO", Big5), ("CESU-8", Cesu8), ("CP949", Gbk), ("Emacs-Mule", Mule),
    ("EUC-KR eucKR", Euc), ("EUC-TW eucTW", EucTw), ("GB18030", Gb18030), ("GBK CP936", Gbk),
    ("ISO-8859-1 ISO8859-1", Byte), ("ISO-8859-2 ISO8859-2", Byte), ("ISO-8859-3 ISO8859-3", Byte),
    ("ISO-8859-4 ISO8859-4", Byte), ("ISO-8859-5 ISO8859-5", Byte), ("ISO-8859-6 ISO8859-6", Byte),
    ("ISO-8859-7 ISO8859-7", Byte), ("ISO-8859-8 ISO8859-8", Byte), ("ISO-8859-9 ISO8859-9", Byte),
    ("ISO-8859-10 ISO8859-10", Byte), ("ISO-8859-11 ISO8859-11", Byte), ("ISO-8859-13 ISO8859-13", Byte),
    ("ISO-8859-14 ISO8859-14", Byte), ("ISO-8859-15 ISO8859-15", Byte), ("ISO-8859-16 ISO8859-16", Byte),
    ("KOI8-R CP878", Byte), ("KOI8-U", Byte), ("Shift_JIS", ShiftJis), ("Windows-1250 CP1250", Byte),
    ("Windows-1251 CP1251", Byte), ("Windows-1252 CP1252", Byte), ("Windows-1253 CP1253", Byte),
    ("Windows-1254 CP1254", Byte), ("Windows-1257 CP1257", Byte), ("IBM437 CP437", Byte), ("IBM720 CP720", Byte),
    ("IBM737 CP737", Byte), ("IBM775 CP775", Byte), ("CP850 IBM850", Byte), ("IBM852", Byte), ("CP852", Byte),
    ("IBM855", Byte), ("CP855", Byte), ("IBM857 CP857", Byte), ("IBM860 CP860", Byte), ("IBM861 CP861", Byte),
    ("IBM862 CP862", Byte), ("IBM863 CP863", Byte), ("IBM864 CP864", Byte), ("IBM865 CP865", Byte),
    ("IBM866 CP866", Byte), ("IBM869 CP869", Byte), ("Windows-1258 CP1258", Byte), ("GB1988", Byte),
    ("macCentEuro", Byte), ("macCroatian", Byte), ("macCyrillic", Byte), ("macGreek", Byte), ("macIceland", Byte),
    ("macRoman", Byte), ("macRomania", Byte), ("macThai", Byte), ("macTurkish", Byte), ("macUkraine", Byte),
    ("CP950", Big5), ("CP951", Big5), ("IBM037 ebcdic-cp-us", Dummy), ("stateless-ISO-2022-JP", Mule),
    ("eucJP-ms euc-jp-ms", EucJp), ("CP51932", EucJp), ("EUC-JIS-2004 EUC-JISX0213", EucJp),
    ("GB2312 EUC-CN eucCN", Euc), ("GB12345", Euc), ("ISO-2022-JP ISO2022-JP", Dummy),
    ("ISO-2022-JP-2 ISO2022-JP2", Dummy), ("CP50220", Dummy), ("CP50221", Dummy), ("Windows-1256 CP1256", Byte),
    ("Windows-1255 CP1255", Byte), ("TIS-620", Byte), ("Windows-874 CP874", Byte), ("MacJapanese MacJapan", ShiftJis),
    ("UTF-7 CP65000", Dummy), ("UTF8-DoCoMo", Utf8), ("SJIS-DoCoMo", ShiftJis), ("UTF8-KDDI", Utf8),
    ("SJIS-KDDI", ShiftJis), ("ISO-2022-JP-KDDI", Dummy), ("stateless-ISO-2022-JP-KDDI", Mule), ("UTF8-SoftBank", Utf8),
    ("SJIS-SoftBank", ShiftJis),
];
