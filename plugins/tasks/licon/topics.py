"""The term that a passage defines, and its topic.

LogiQA has no topics, and the paper's were labelled by people. These are model-labelled: a passage
gets the topic whose cues, chosen by a language model, it has most of.
"""

import re

NO_TOPIC = "general"
CUES = {
    "psychology": "psycholog emotion cognit mental memory perceiv percept motivat anxiety attitude "
    "thinking stimul personality feeling "
    "心理 情绪 认知 记忆 知觉 动机 焦虑 态度 思维 刺激 人格 情感",
    "sociology": "social society group communit cultur role norms population famil interperson "
    "社会 群体 社区 文化 角色 人口 家庭 人际 公众",
    "economics": "econom market price consum product commodit financ tax income invest asset cost "
    "advertis goods 经济 市场 价格 消费 产品 商品 金融 税 收入 投资 资产 成本 广告 营销",
    "law": "law legal illegal crim court contract liabilit litigat punish rights judic obligat "
    "法律 违法 罪 法院 合同 诉讼 处罚 权利 司法 当事人 义务 依法",
    "management": "manag employee organiz enterprise leader strateg performance staff decision "
    "管理 员工 组织 企业 领导 战略 绩效 决策",
    "politics": "government politic administrat state polic citizen diploma militar "
    "政府 政治 行政 国家 政策 公民 外交 军事",
    "education": "teach student learn educat school training 教学 教师 学生 学习 教育 学校 培训",
    "language": "language word sentence rhetor literar logic proposition argument reasoning artist "
    "语言 词 句 修辞 文学 逻辑 命题 论证 推理 艺术",
    "biology": "biolog organism animal plant species cell disease medic patient ecolog genetic "
    "生物 动物 植物 物种 细胞 疾病 医 患者 生态 基因",
    "science": "physic chemic energy technolog computer data internet network climat geolog water "
    "物理 化学 能量 能源 技术 计算机 数据 网络 气候 地质",
}

_PATTERNS = {
    topic: re.compile("|".join(rf"\b{cue}" if cue.isascii() else cue for cue in cues.split()))
    for topic, cues in CUES.items()
}
_TERM = re.compile(
    r"(?:the term |the so-called |an? |the |所谓的?)?(.{2,60}?)"
    r"(?: ?[:,(]| (?:refers?|means?|is|are|includes?|can be)\b"
    r"|指的是|是指|就是|又[称叫]|也[称叫]|[是指])",
    re.IGNORECASE,
)


def topic_of(passage: str) -> str:
    counts = {topic: len(cues.findall(passage.lower())) for topic, cues in _PATTERNS.items()}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else NO_TOPIC


def term_of(passage: str) -> str | None:
    """The term, if the passage opens with it, as most do."""
    found = _TERM.match(passage)
    term = found[1].strip(" \"'“”").lower() if found else ""
    is_short = len(term.split()) <= 6 if term.isascii() else len(term) <= 12
    return term if term and is_short else None
